import json
import random

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

import sklearn_hier as sh
from sklearn_hier import mean_average_precision as mean_ap
from sklearn_hier.io import read_trec_qrels, read_trec_run

DOCS = st.sampled_from([f"d{i}" for i in range(12)])
QUERY = st.tuples(
    st.dictionaries(DOCS, st.integers(0, 2), min_size=1).filter(lambda own: any(own.values())),
    st.dictionaries(DOCS, st.integers(-2, 4).map(float), min_size=1),
)


@given(st.lists(QUERY, min_size=1, max_size=4))
def test_against_trec_eval(queries):
    qrels, run = ({str(i): pair[side] for i, pair in enumerate(queries)} for side in (0, 1))
    names = {"map", "gm_map", "recip_rank", "P.5", "map_cut.5", "set_P", "set_recall", "set_F"}
    values = pytrec_eval.RelevanceEvaluator(qrels, names).evaluate(run).values()

    def mean(name):
        return pytest.approx(
            pytrec_eval.compute_aggregated_measure(name, [own[name] for own in values])
        )

    assert mean_ap(qrels, run) == mean("map")
    assert mean_ap(qrels, run, k=5) == mean("map_cut_5")
    assert sh.geometric_mean_average_precision(qrels, run, smoothing="floor") == mean("gm_map")
    assert sh.mean_reciprocal_rank(qrels, run) == mean("recip_rank")
    assert sh.precision_at_k(qrels, run, k=5) == mean("P_5")
    assert sh.retrieval_precision_recall_fscore(qrels, run) == tuple(
        map(mean, ["set_P", "set_recall", "set_F"])
    )


def test_conventions():
    four = [set("abcd")]
    assert [mean_ap(four, [list("abx")], k=2, denominator=d) for d in ("relevant", "min", "k")] == [
        0.5,
        1,
        1,
    ]
    assert mean_ap([{"a", "b"}], [["a", "a", "b"]], k=2) == 1
    assert mean_ap({"q": {"a"}, "unanswered": {"b"}, "unjudged": set()}, {"q": ["a"]}) == 0.5
    assert mean_ap(["ab", "c"], [["ab"], None], sample_weight=[3, 1]) == 0.75
    assert sh.retrieval_precision_recall_fscore([{1}], np.array([[1, 2, np.nan]]))[0] == 0.5


@pytest.mark.parametrize(
    ("relevant", "ranked", "options", "message"),
    [
        ([{"a"}], [], {}, "1 queries and ranked has 0"),
        ([{"a"}], [{"a", "b"}], {}, "no order"),
        ([{"1"}], [[1]], {}, "different types"),
        ([{0}], [[0.7, 0.3]], {}, "scores"),
        (np.eye(3), [[0], [1], [2]], {}, "0s and 1s"),
        ({"q": {"a"}}, {"q": {"a": np.nan}}, {}, "Query 'q': the score of 'a' is NaN"),
        ({"1": {"a"}}, {1: ["a"]}, {}, "share no query"),
        ([set()], [["a"]], {}, "nothing to score"),
        ([{"a"}], [["a"]], {"denominator": "min"}, "k must be"),
    ],
)
def test_bad_input(relevant, ranked, options, message):
    with pytest.raises(ValueError, match=message):
        mean_ap(relevant, ranked, **options)


def bioasq(*questions):
    return json.dumps({"questions": questions}, indent=1)


TRIPLE = {"s": "x", "p": "y", "o": "z"}
GOLD = bioasq(
    {"id": "a", "documents": ["http://www.ncbi.nlm.nih.gov/pubmed/123"], "triples": [TRIPLE]},
    {"id": "b", "documents": ["7"], "concepts": ["c"], "snippets": 5},
)


@pytest.mark.parametrize(
    "spelling", ["https://pubmed.ncbi.nlm.nih.gov/123/", "123", 123, "PMID: 123"]
)
def test_bioasq_command(write, command, spelling):
    run = bioasq({"id": "a", "documents": [spelling], "triples": [TRIPLE | {"o": "w"}, TRIPLE]})
    flags = ["retrieval", "-g", write("g", GOLD), "-p", write("p", run)]
    assert {key: own["map"] for key, own in command.json(*flags)["scores"].items()} == {
        "concepts": 0,
        "documents": 0.5,
        "triples": 0.5,
    }
    assert command.json(*flags, "--missing", "skip")["scores"]["documents"]["map"] == 1
    for output_format in ("text", "csv", "latex"):
        result = command.run(*flags, "--per-query", "--format", output_format)
        assert all(word in result.out for word in ("concepts", "articles", "triples"))
    assert "shares no item with the gold's concepts" in result.err


def test_table_and_trec_agree(write, command):
    table = [
        "-g",
        write("g", "q1\ta\nq1\tc\nq2\tz\n"),
        "-p",
        write("p", "id\titems\nq1\tb\ta\tc\nq2\tb\n"),
    ]
    run = "q1 Q0 c 1 1 t\nq1 Q0 a 2 2 t\nq1 Q0 b 3 2 t\nq1 Q0 b 4 0 t\nq2 Q0 b 1 0 t\n"
    trec = [
        "-g",
        write("qrels", "q1 0 a 2\nq1 0 b 0\nq1 0 c 1\nq2 0 z 1\n"),
        "-p",
        write("run", run),
    ]
    added, floored = (command.json("retrieval", *x)["scores"]["documents"] for x in (table, trec))
    ap = (1 / 2 + 2 / 3) / 2
    assert added["map"] == floored["map"] == pytest.approx(ap / 2)
    assert added["gmap"] == pytest.approx(((ap + 1e-5) * 1e-5) ** 0.5, rel=1e-9)
    assert floored["gmap"] == pytest.approx((ap * 1e-5) ** 0.5, rel=1e-9)


@pytest.mark.parametrize(
    ("gold", "run", "message"),
    [
        (GOLD, GOLD[:60], "p, line 6: broken JSON"),
        (GOLD, bioasq({"id": "a"}, {"documents": []}), 'question 2 has no "id"'),
        (
            GOLD,
            bioasq({"id": "a"}, {"id": "a", "concepts": ["c"]}),
            "line 7: question 2, 'a', is repeated",
        ),
        (GOLD, bioasq({"id": "a", "documents": "123"}), "should be a list"),
        (GOLD, '{"questions": [{"id": "a", "documents": [], "documents": [7]}]}', "twice"),
        (GOLD, bioasq({"id": "z"}), "share no query id"),
        ("1 0 a 1\n", "1 Q0 a 1 1 t\n1 Q0 b 2 nan t\n", "p, line 2: the score of 'b' is NaN"),
        ("1 0 a 1\n", "1 Q0 a 1 1 t\n1 Q0 b 2", "p, line 2: expected"),
        ("1 0 a 1\n1 0 b", "1 Q0 a 1 1 t\n", "g, line 2: expected"),
        ("1 0 a 1\n1 0 a 0\n", "1 Q0 a 1 1 t\n", "g, line 2"),
        ("1 Q0 a 1 1 t\n", "1 0 a 1\n", "Swap -p and -g"),
        ("q a\n", "q a b\nq b a\n", "p, line 2: the id 'q' is repeated"),
    ],
)
def test_bad_files(write, command, gold, run, message):
    assert message in command.refusal("retrieval", "-g", write("g", gold), "-p", write("p", run))


def test_bioasq_reference(reference, command):
    folder = reference / "bioasq"
    for run, about in json.loads((folder / "expected.json").read_text()).items():
        for setting, edition in (("default", 1), ("edition_5", 5), ("edition_8", 8)):
            report = command.json(
                "retrieval",
                "-p",
                folder / run,
                "-g",
                folder / about["gold"],
                "--bioasq-edition",
                edition,
            )
            assert report["scores"].keys() - {"snippets"} == about[setting].keys()
            for target, expected in about[setting].items():
                assert report["queries"][target]["n_scored"] == expected.pop("questions")
                assert {key: report["scores"][target][key] for key in expected} == pytest.approx(
                    expected
                )


def test_trec_reference(reference, command):
    files = reference / "trec/qrels.test", reference / "trec/results.test"
    qrels, run = read_trec_qrels(files[0]), read_trec_run(files[1])
    whole, five, ten = (sh.retrieval_per_query(qrels, run, k=k) for k in (None, 5, 10))
    ours = {
        "map": whole.average_precision,
        "recip_rank": whole.reciprocal_rank,
        "P_5": five.precision_at_k,
        "P_10": ten.precision_at_k,
        "recall_10": ten.recall,
        "map_cut_10": ten.average_precision,
        "set_P": whole.precision,
        "set_recall": whole.recall,
        "set_F": whole.f1,
    }
    report = command.json("retrieval", "-g", files[0], "-p", files[1])
    ours |= {
        "gm_map": report["scores"]["documents"]["gmap"],
        "num_q": report["queries"]["documents"]["n_scored"],
    }
    for line in (reference / "trec/expected.txt").read_text().splitlines():
        name, query, expected = line.split()
        value = np.mean(ours[name]) if query == "all" else ours[name][list(qrels).index(query)]
        assert value == pytest.approx(float(expected), abs=5.1e-5), line


@pytest.fixture
def small_blocks(monkeypatch):
    """A run of a few lines is read and ranked as a long one is."""
    monkeypatch.setattr("sklearn_hier.io.fields._trec._BLOCK", 1)
    monkeypatch.setattr("sklearn_hier.io.fields._trec._ROWS_OF_EVIDENCE", 2)
    monkeypatch.setattr("sklearn_hier._utils.limits.BLOCK_ENTRIES", 10)


@pytest.mark.parametrize("block", [1, 200])
@pytest.mark.parametrize("in_order", [False, True])
def test_a_run_in_blocks(write, command, small_blocks, monkeypatch, block, in_order):
    """With ties, blank lines, and documents that are listed again with a lower score."""
    monkeypatch.setattr("sklearn_hier.io.fields._trec._BLOCK", block)
    rng, docs = random.Random(0), [f"d{n}" for n in range(12)]
    qrels = {f"q{q}": dict.fromkeys(rng.sample(docs, 2), 1) for q in range(6)}
    run = {q: {x: float(rng.randrange(3)) for x in rng.sample(docs, 8)} for q in qrels}
    rows = [(q, x, score) for q in run for x, score in run[q].items()]
    rows += [(q, x, score - 1) for q, x, score in rng.sample(rows, 5)]
    rows.sort(key=lambda row: (row[0], -row[2]) if in_order else rng.random())
    ranked = "".join(f"{q} Q0 {x} 0 {s} t" + rng.choice(["\n", "\n\n"]) for q, x, s in rows)
    judged = "".join(f"{q} 0 {x} 1\n" for q in qrels for x in qrels[q])
    files = "-g", write("g", judged), "-p", write("p", ranked)
    report = command.json("retrieval", *files, "--per-query")
    expected = pytrec_eval.RelevanceEvaluator(qrels, {"map", "set_P"}).evaluate(run)
    for query, found in report["per_query"]["documents"].items():
        assert found["average_precision"] == pytest.approx(expected[query]["map"])
        assert found["precision"] == pytest.approx(expected[query]["set_P"])
    assert report["per_query"]["documents"].keys() == expected.keys()


def test_a_long_run_may_mark_its_addresses(write, command, small_blocks):
    ranked = "".join(f"q Q0 <http://x.org/{n}> {n} {9 - n} t\n" for n in range(1, 6))
    files = "-g", write("g", "q 0 http://x.org/4 1\n"), "-p", write("p", ranked)
    assert command.json("retrieval", *files)["scores"]["documents"]["map"] == 0.25


@pytest.mark.parametrize(
    ("last", "message"), [("q Q0 c 3 0.1", "Is it cut off"), ("q Q0 c 3 nan t", "'c' is NaN")]
)
def test_a_fault_in_the_last_block(write, small_blocks, last, message):
    start = "q Q0 a 1 0.9 t\n\nq Q0 b 2 0.5 t\n"
    assert read_trec_run(write("p", start + "q Q0 c 3 0.1 t")) == {"q": ["a", "b", "c"]}
    with pytest.raises(ValueError, match=f"line 4: .*{message}"):
        read_trec_run(write("p", start + last))


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("seed", range(5))
def test_trec_files_as_trec_eval_reads_them(write, command, seed, level):
    """With ties, odd iteration fields, words after the tag, and queries with nothing relevant."""
    rng, docs = random.Random(seed), [f"d{n}" for n in range(12)]
    qrels = {
        f"{q}": {x: rng.choice([-1, 0, 0, 1, 2]) for x in rng.sample(docs, 3)} for q in range(20)
    }
    run = {
        q: {x: rng.choice([-1.5, 0.0, 2.0, rng.random()]) for x in rng.sample(docs, 8)}
        for q in qrels
    }
    judged = [
        f"{q} {rng.choice([0, 4.5, 'Q0'])} {x} {qrels[q][x]}\n" for q in qrels for x in qrels[q]
    ]
    ranked = [f"{q}\t1  {x} 0 {run[q][x]} my run\n" for q in run for x in run[q]]
    files = "-g", write("g", "".join(judged)), "-p", write("p", "".join(rng.sample(ranked, 160)))
    report = command.json("retrieval", *files, "--relevance-level", level, "--per-query")
    expected = pytrec_eval.RelevanceEvaluator(qrels, {"map"}, level).evaluate(run)
    found = {q: x["average_precision"] for q, x in report["per_query"]["documents"].items()}
    assert found == pytest.approx({q: x["map"] for q, x in expected.items()})


SNIPPET = {"beginSection": "title", "endSection": "title"}
SNIPPET |= {"offsetInBeginSection": 0, "offsetInEndSection": 9}


def test_a_slash_after_a_snippets_address(write, command):
    addresses = [f"https://pubmed.ncbi.nlm.nih.gov/{number}/" for number in (1, 2)]
    snippets = [SNIPPET | {"document": address} for address in addresses]
    gold = write("g", bioasq({"id": "a", "documents": addresses, "snippets": snippets}))
    report = command.json("retrieval", "-g", gold, "-p", gold, "--bioasq-edition", 8)
    assert [report["scores"]["snippets"][x] for x in ("precision", "recall")] == [1, 1]


@pytest.mark.parametrize(("edition", "expected"), [(8, 0.5), (9, 1)])
def test_questions_that_count_for_concepts_and_triples(edition, expected, write, command):
    whole = {"id": "a", "documents": ["1"], "snippets": [SNIPPET | {"document": "1"}]}
    right, wrong = ({"concepts": [x], "triples": [TRIPLE | {"o": x}]} for x in "cd")
    gold = write("g", bioasq(whole | right, {"id": "b"} | right))
    run = write("p", bioasq(whole | right, {"id": "b"} | wrong))
    scores = command.json("retrieval", "-g", gold, "-p", run, "--bioasq-edition", edition)["scores"]
    assert (scores["concepts"]["recall"], scores["triples"]["recall"]) == (expected, expected)


@pytest.mark.parametrize("subcommand", [["retrieval"], ["compare", "--retrieval", "-p", "g"]])
def test_unreadable_snippets_leave_the_other_rows(subcommand, write, command):
    question = {"id": "a", "documents": ["1"], "snippets": [SNIPPET | {"document": "1"}]}
    write("g", bioasq(question))
    write("p", bioasq(question | {"snippets": [{"document": "1", "begin_section": "title"}]}))
    flags = *subcommand, "-g", "g", "-p", "p", "--bioasq-edition", 8
    report = command.json(*flags)
    assert list(report.get("scores") or report["targets"]) == ["documents"]
    assert "p: question 'a' has a snippet that cannot be read" in report["absent"]
    assert "Snippets are absent" in command.run(*flags).out
