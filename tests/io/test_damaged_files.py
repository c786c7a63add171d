"""Damaged files give a result or a FileFormatError, and nothing else."""

import os
import random
import re
from functools import partial

import pytest

from sklearn_hier import FileFormatError, io
from tests.helpers import FILES, file_texts
from tests.helpers.layouts import LABELS, RUNS, TRUTHS, problem, written

ARFF = (
    "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute id string\n@attribute d date yyyy-MM\n"
    "@attribute x numeric\n@attribute predicteda {0,1}\n@data\n"
    "1,'a\\'b',2020-01,2,0,{2}\n{0 1,3 4}\n"
)
SEEDS = [
    (io.read_labels, 'Title\ndocId,label\nd1,"a, b",c\nd2,?\nd3\n'),
    (io.read_labels, (FILES / "predictions.tsv").read_text()),
    (partial(io.read_labels, lines=True, header=True), 'a b\n\n"c d"\n'),
    (io.read_labels, "id,tags\nd1,\"['a', 'b']\"\nd2,\"[np.str_('c')]\"\nd3,[]\n"),
    (io.read_labels, "id,a,b\nd1,0,1\nd2,1,1\n"),
    (partial(io.read_labels, levels=True), "id,top,sub\nd1,A,a\nd2,B,\n"),
    (partial(io.read_labels, lines=True), "2 9 4\n1,3 4:0.5 7:1\n2 1:2\n"),
    (io.read_labels, '{"documents": [{"pmid": 1, "labels": ["a"]}, {"pmid": 2, "labels": null}]}'),
    (io.read_labels, '{"id": "d1", "label": "a"}\n{"id": "d2", "label": ["b", 3]}\n'),
    (
        io.read_scores,
        '{"d1": {"a": 0.5, "b": -1e3}, "d2": [["a", 0.1], {"label": "b", "score": 1}]}',
    ),
    (io.read_scores, "AUTHOR x\nMODEL 1\nT1 GO:1 0.5\nT1 GO:2 0.25\nT2 GO:1 1\nEND\n"),
    (io.read_scores, "d1\ta:0.9 b:0.4\nd2\tb:0.5\nd3\t?\n"),
    (io.read_scores, "d1,a,0.9,b,0.4\nd2,b,0.5\n"),
    (io.read_scores, "id,a,b,c\nd1,0.1,0.2,0.7\nd2,,,\n"),
    *((io.read_hierarchy, text) for text in file_texts.TABLES),
    (io.read_hierarchy, "parent child\n" + file_texts.EDGES),
    (partial(io.read_hierarchy, path_separator="/"), "A/b\nA/c/d\n"),
    (io.read_hierarchy, file_texts.OBO),
    (io.read_hierarchy, '<labels><label name="a"><label name="b"/></label></labels>'),
    (io.load_arff, ARFF),
    (
        io.load_arff,
        "@relation r\n@attribute x {u}\n@attribute c hierarchical root/a,a/b\n@data\nu,a@b\n",
    ),
    (io.read_trec_run, "1 Q0 a 1 0.5 t\n1 Q0 b 2 -1e3 t\n"),
    (io.read_numbering, "label number\na 1\nb 20\n"),
    (io.read_trec_qrels, "1 0 a 1\n1 0 b 0\n"),
    (
        io.read_bioasq,
        '{"questions": [{"id": "a", "documents": [1], "triples": [{"s": "x"}]}, {"id": 2}]}',
    ),
    (io.read_weka_predictions, ARFF),
    (io.read_weka_predictions, file_texts.OLD),
    (io.read_weka_predictions, file_texts.CSV),
    (
        io.read_weka_predictions,
        file_texts.NO_IDS + "===\n a b <-- classified as\n 1 0 | a = a\n 0 1 | b = b\n",
    ),
    (io.read_weka_predictions, "==Predictions==\nd1.json a 0.9 0.1\nTotal\n"),
]
PIECES = [
    *"\n\t ,;:'\"\\%{}[]()?@/+*=<>!#-.019e\0\x0b\x1c\x85\xa0²é",
    "9" * 30,
    "null",
    "nan",
    "\\777",
]


def damaged(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 3, 20, len(text)])
        elsewhere = rng.randrange(len(text) + 1)
        text = (
            text[:start]
            + rng.choice(["", rng.choice(PIECES), text[elsewhere : elsewhere + 12]])
            + text[stop:]
        )
    return text


@pytest.mark.parametrize(("reader", "text"), SEEDS, ids=range(len(SEEDS)))
def test_only_file_format_errors_come_out(write, reader, text):
    rng, refused = random.Random(0), 0
    assert reader(write("file", text)) is not None
    texts = {damaged(text, rng) for _ in range(int(os.environ.get("FUZZ_ROUNDS", 400)))}
    for damaged_text in sorted(texts):
        try:
            reader(write("file", damaged_text))
        except FileFormatError as error:
            assert str(error).startswith("file")
            refused += 1
    assert refused


@pytest.mark.parametrize("seed", range(len(RUNS)))
def test_the_command_scores_or_refuses(write, command, seed):
    """Both subcommands end with 0 or 2 on damaged files of every layout and container."""
    rng, codes = random.Random(seed), set()
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 400)) // 20):
        sides = problem(rng, rng.choice(list(LABELS)), "prefixed")
        contents = [written(form, x)[0] for form, x in zip([rng.choice(TRUTHS), RUNS[seed]], sides)]
        texts = [x if isinstance(x, str) else x.decode("latin-1") for x in contents]
        place = rng.randrange(2)
        texts[place] = damaged(texts[place], rng)
        truth, run = (write(name, text.encode("latin-1")) for name, text in zip("gp", texts))
        result = command.run(rng.choice(["evaluate", "retrieval"]), "-g", truth, "-p", run)
        assert not result.code or re.search(r"error: [gp][,:] ", result.err), result.err
        codes.add(result.code)
    assert {2} <= codes <= {0, 2}
