import csv
import gzip
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sklearn_hier import compare
from sklearn_hier._utils.progress import SHOW_PROGRESS
from tests.helpers import ROOT

INSTALLED = Path(sys.executable).parent / "sklearn-hier"
TRUTH = "380770\tother\n279222\tFlu\n82922\tFlu\n1475\tother\n"
PRED = "380770\tother\n279222\tother\n82922\tFlu\n1475\tFlu\n"
AWKWARD = ["50% a_b & c", "=1+1", "+x", "-x", "@x", "[a]", "*b", "$a_b$ #1 {~^\\}", '<b>"x"|</b>']


@pytest.fixture
def files(write):
    def files(truth=TRUTH, pred=PRED):
        return ["-g", write("g.tsv", truth), "-p", write("p.tsv", pred)]

    return files


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("evaluate.txt", "-p predictions.tsv -g truth.tsv -b filter.tsv -t"),
        ("evaluate.csv", "evaluate -p predictions.tsv -g truth.tsv -H hierarchy.tsv --format csv"),
        ("weka.txt", "-w -p weka.txt -g truth.tsv -H hierarchy.tsv -q"),
    ],
)
def test_golden_output(name, flags):
    output = subprocess.check_output([INSTALLED, *flags.split()], cwd=ROOT / "examples/files")
    assert output.decode() == (ROOT / "tests/evaluator/golden" / name).read_text("utf-8")


def test_layout_of_the_original_script(files, command):
    _, listing = command.run(*files()).out.split("\n\n", 1)
    assert listing.startswith(
        "docId\tActual\tPredictions (1..n) *=correct\n380770\tother\tother*\n279222\tFlu\tother\n"
        "82922\tFlu\tFlu*\n1475\tother\tFlu\n\n== SUMMARY ==\n\nFlu results:\n\t\t\t\tClassifier\n"
        "\t\t\t\t-\t+\n\tGround\t-\t1\t1\n\tTruth\t+\t1\t1\n\n\tFlu Recall: 0.5000\n"
        "\tFlu Precision: 0.5000\n\tFlu Fmeasure: 0.5000\n"
    )


def test_known_figures(files, command):
    pairs = ["aa"] * 36 + ["ba"] * 7 + ["ab"] * 2
    flags = files(*("".join(f"{i}\t{p[side]}\n" for i, p in enumerate(pairs)) for side in (0, 1)))
    assert (
        "a Recall: 0.9474\n\ta Precision: 0.8372\n\ta Fmeasure: 0.8889" in command.run(*flags).out
    )


def results(output):
    """A text report, without the lines on how the files were read."""
    about_files = ("Truth read", "Predictions read", "Flags that repeat", "Columns of", "Signature")
    lines = [line for line in output.splitlines() if not line.startswith(about_files)]
    assert lines
    return lines


def matrix(report, label):
    return [report["per_class"][label][key] for key in ("tp", "fp", "fn", "tn")]


def test_any_correct_and_sets(files, command):
    flags = [*files("1\ta\n2\ta\n", "1\ta\tb\n2\tb\tc\tb\n"), "--pred-column", "2-"]
    report = command.json(*flags)
    assert [matrix(report, x) for x in "abc"] == [[1, 0, 1, 0], [0, 1, 0, 1], [0, 1, 0, 1]]
    assert (report["scores"]["any_correct"], report["scores"]["flat_precision"]) == (0.5, 0.25)
    assert matrix(command.json(*flags, "--match", "set"), "b") == [0, 2, 0, 0]
    report = command.json(*files("1\ta\n1\tb\n", "1\ta|b\n"), "--label-separator", "|")
    assert (report["match"], report["scores"]["flat_f1"]) == ("set", 1)


def test_icd(files, command):
    flags = files("1\tC34.1\n2\tother\n3\tC50.9\n", "1\tC34.9\tC34.2\n2\tC18.1\n3\tother\n")
    report = command.json(*flags, "--icd", "-H", "icd10")
    assert list(report["per_class"]) == ["C18", "C34", "C50", "other"]
    assert report["scores"]["flat_precision"] == pytest.approx(1 / 3)
    assert report["scores_without_negative"]["flat_precision"] == 0.5
    assert command.json(*files("1\tC34.1\n", "1\tC341\n"), "-H", "icd10")["scores"]["flat_f1"] == 1


def test_icd9(files, command):
    flags = files("1\t4019\n2\tE8809\n3\t38.93\n", "1\t401.1\n2\tE881.0\n3\t38.91\n")
    report = command.json(*flags, "--icd", "-H", "icd9")
    assert set(report["per_class"]) == {"38", "401", "E880", "E881"}
    assert report["scores"]["hierarchical_precision"] == pytest.approx((3 + 2 + 2) / (3 + 3 + 2))
    assert "'Pneumo" in command.refusal(*files("1\tPneumonia\n", "1\tPneumothorax\n"), "--icd")


def test_filter_of_words_or_of_positives_only(files, write, command):
    clean = command.json(*files())["scores"]
    words = write("b", "380770\tnocancer\n279222\tcancer\n82922\tcancer\n1475\tnocancer\n")
    assert command.json(*files(), "-b", words)["scores"]["any_correct"] == 0.75
    rows = "".join(f"{doc}.json cancer 0.9 0.1\n" for doc in TRUTH.split()[::2])
    listing = write("b", f"==Predictions==\n{rows}")
    assert command.json(*files(), "-b", listing, "-bw")["scores"] == clean


def test_filter(files, write, command):
    flags = [*files(pred=PRED.replace("380770\tother\n", "")), "-b", "b"]
    write("b", "380770\t0\n279222\t1\n82922\t1\n1475\n")
    assert "1475\tother\tFlu->other*\n" in command.run(*flags).out
    assert (command.json(*flags)["scores"]["any_correct"], command.json(*flags)["n_missing"]) == (
        0.75,
        0,
    )
    write("b", "380770\t0\n279222\t1\n82922\t1\n")
    assert "no row for '1475'" in command.refusal(*flags)
    write("b", "380770\t0.7\n")
    assert "b, line 1" in command.refusal(*flags)


@pytest.mark.parametrize(
    ("flags", "size", "precision", "recall"),
    [
        ("--extra skip", 3, 1, 1 / 3),
        ("--extra skip --missing skip", 1, 1, 1),
        ("--extra empty", 4, 1 / 2, 1 / 3),
    ],
)
def test_alignment(files, command, flags, size, precision, recall):
    given = files("1\ta\n2\ta\n3\ta\n4\t?\n", "1\ta\n2\t?\n4\ta\n5\ta\n")
    report = command.json(*given, *flags.split())
    assert [report[f"n_{x}"] for x in ("samples", "missing", "extra", "unlabelled")] == [
        size,
        2,
        1,
        1,
    ]
    assert (report["scores"]["flat_precision"], report["scores"]["flat_recall"]) == (
        precision,
        recall,
    )


def test_hierarchy_flags(files, write, command):
    def recall(*flags):
        return command.json(*flags, "--metrics", "hierarchical_recall")["scores"].popitem()[1]

    flags = [*files("1\tb\n", "1\tc\n"), "-H", write("h", "a b\na c\n")]
    assert (recall(*flags), recall(*flags, "--root", "none")) == (0, 0.5)
    assert recall(*files("1\tA/x\n", "1\tA/y\n"), "--path-separator", "/") == 0.5
    flags = [*files("1\tb\tz\n", "1\tz\n"), "-H", "h", "--layout", "rows"]
    assert "g.tsv, line 1: 'z' is not in the hierarchy" in command.refusal(*flags)
    assert [recall(*flags, "--unknown", x) for x in ("isolate", "ignore")] == [0.5, 0]


def test_lines(files, command):
    report = command.json(*files("a b\n\nc\n", "a\nd\n\n\n"), "--lines")
    assert (report["n_samples"], report["scores"]["flat_f1"]) == (3, 0.4)
    fasttext = files("__label__a __label__b some text\n", "__label__a\n")
    assert command.json(*fasttext, "--lines")["scores"]["flat_recall"] == 0.5
    assert "ends after 1 lines" in command.refusal(*files("a\nb\n", "a\n"), "--lines")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "\t \n\t\n"),
        lambda text: text.replace("\t", " \t "),
        lambda text: text.replace("\t", "   ").replace("\n", "\t\n  "),
        lambda text: text.replace("\t", ",").replace("\n", ",,\n,,\n"),
        lambda text: '"' + text.rstrip().replace("\t", '"; "').replace("\n", '"\n"') + '"',
        lambda text: '"' + text.rstrip().replace("\t", '"\t"').replace("\n", '"\n"') + '"',
        lambda text: "Doc ID\tlabel1\t...\tlabelN\n" + text,
        lambda text: "Results of run 3\n\n" + text,
        lambda text: "Run 3, March\n\nID,Class\n" + text.replace("\t", ","),
        lambda text: "".join(f"\t{line}\n" for line in text.splitlines()),
        lambda text: f"id\tlabel\n{text}" * 2,
        lambda text: "note\tlabel\n" + text,
        lambda text: "id\tlabel\tscore\n" + text,
        lambda text: (
            "\tid\tlabel\n" + "".join(f"{i}\t{x}\n" for i, x in enumerate(text.splitlines()))
        ),
    ],
)
def test_files_as_people_save_them(files, command, change):
    clean = results(command.run(*files()).out)
    assert results(command.run(*files(change(TRUTH), change(PRED))).out) == clean
    assert results(command.run(*files(TRUTH, change(PRED))).out) == clean


def test_a_score_or_a_truth_beside_the_label_is_no_candidate(files, command):
    clean = command.json(*files())["scores"]
    scored = command.json(*files(pred=PRED.replace("\n", "\t0.93\n")), "--top-k", 2)["scores"]
    assert {name: scored[name] for name in clean} == clean
    rows = zip(TRUTH.splitlines(), PRED.split()[1::2])
    both = "id\tactual\tpredicted\n" + "".join(f"{row}\t{label}\n" for row, label in rows)
    assert command.json(*files(pred=both))["scores"] == clean


def test_columns_in_another_order(write, command):
    path = write("f", "y_pred,y_true,id\na,a,d1\na,b,d2\n")
    assert command.json("-g", path, "-p", path)["scores"]["flat_f1"] == 0.5


def test_tables_without_ids(files, write, command):
    flags = files("a,b,c\n1,0,1\n0,1,0\n", "a,b,c\n1,0,0\n1,1,0\n")
    assert command.json(*flags)["scores"]["flat_f1"] == pytest.approx(2 / 3)
    flags = files("a,b,c\n1,0,1\n0,1,0\n", "a,b,c\n0,0,1\n1,1,0\n")
    assert command.json(*flags)["scores"]["flat_f1"] == pytest.approx(2 / 3)
    path = write("f", "y_true,y_pred\na,a\nb,a\na,a\nc,c\n")
    assert command.json("-g", path, "-p", path)["scores"]["flat_f1"] == 0.75


def test_a_column_beside_the_levels(files, command):
    flags = [*files("id,l1,l2,note\nd1,A,a,x\n", "id,l1,l2\nd1,A,a\n"), "--levels"]
    report = command.json(*flags)
    assert (report["scores"]["hierarchical_f1"], report["passed_over"]) == (1, {"g.tsv": ["note"]})


def test_gzip_encoding_and_standard_input(files, write, command):
    clean = results(command.run(*files()).out)
    packed = write("p.gz", gzip.compress(PRED.encode()))
    assert results(command.run("-g", "g.tsv", "-p", packed).out) == clean
    piped = subprocess.check_output([INSTALLED, "-g", "g.tsv", "-p", "-"], input=PRED, text=True)
    assert results(piped) == clean
    flags = files(TRUTH.encode("utf-16"), PRED.encode("utf-16"))
    assert "--encoding" in command.refusal(*flags)
    assert results(command.run(*flags, "--encoding", "utf-16").out) == clean


def test_skipped_rows_are_named(files, command):
    output = command.run(*files("My results\nid\tlabel\n" + TRUTH)).out
    assert "--skip-rows g.tsv=1 --header g.tsv=yes" in output
    flags = files("id\ta\n", "id\ta\n")
    assert command.json(*flags, "--header", "no")["n_samples"] == 1


def test_ids_and_labels_stay_as_typed(files, command):
    report = command.json(*files("0040\t250.0\n040\t250.00\n", "040\t250.0\n0040\t250.0\n"))
    assert (matrix(report, "250.0"), matrix(report, "250.00")) == ([1, 1, 0, 0], [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("truth", "pred", "message"),
    [
        (TRUTH, "", "p.tsv, line 1: the file is empty"),
        (TRUTH, b"PK\3\4\0\0", "p.tsv: the file is cut off or damaged"),
        (TRUTH, b"ELF\0\0", "p.tsv, line 1: this is a binary file"),
        (TRUTH, PRED[:-6], "p.tsv, line 4: the file ends in the middle of a row"),
        (TRUTH, 'id,label\n1475,"Fl', "p.tsv, line 2: a quote is never closed"),
        (TRUTH, PRED + "82922\tother\n", "p.tsv, line 5: the id '82922' is repeated"),
        (TRUTH + "1475\t?\n", PRED, "g.tsv, line 5: the id '1475' is repeated"),
        (TRUTH, "x\tFlu\n", "share no id"),
        (TRUTH, PRED + "01475\tFlu\n", "line 5: g.tsv has no row for '01475'. It has '1475'"),
        (TRUTH + "7 Flu\n", PRED, "g.tsv, line 5: '7 Flu' has no label"),
        (TRUTH, PRED.replace("Flu", "flu"), "line 3: 'flu' differs from 'Flu'"),
        ("1\tM\xe9ni\xe8re\n", "1\tMe\u0301nie\u0300re\n", "Unicode form"),
        (TRUTH, PRED.replace("Flu\n", "Flu|other\n"), "--label-separator"),
        (TRUTH.replace("\n", "\tseen twice\n"), PRED, "column 3 ('seen twice') has little"),
        ("1\tFlu\n2\tFlu.\n", "1\tx\n2\tx\n", "'Flu' differs from 'Flu.' in g.tsv"),
        (TRUTH, " inst# actual predicted\n", "p.tsv, line 1"),
        (TRUTH, PRED.replace("\n", "\t0.9\n").replace("0.9", "NA", 1), "line 1: 'NA' is no number"),
        (
            "id,a,b,c\nd1,0,1,0\nd2,#N/A,1,0\nd3,1,0,1\n",
            "d1,a\n",
            "a cell of this matrix is a blank",
        ),
        (TRUTH, PRED.replace("380770", ""), "line 1: column 1 is empty"),
        ("d1,a\nd2,b\n", "id,a,b\nd1,Y,N\nd2,N,Y\n", "which columns hold the predictions"),
        (TRUTH + "Total\t4\n", PRED + "Total\t4\n", "line 5: 'Total 4' is a row of totals"),
        (TRUTH + "7\tnan\n", PRED, "line 5: is 'nan' a class, or a missing value?"),
        (TRUTH, PRED.replace("Flu\n", "Flu+other\n"), "--label-separator p.tsv=+"),
        (TRUTH, "id\tlabel\n", "no rows of data"),
    ],
)
def test_bad_input_leaves_the_output_alone(files, write, command, truth, pred, message):
    assert message in command.refusal(*files(truth, pred), "-o", write("out", "earlier"))
    assert Path("out").read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-b absent", "absent: No such file"),
        ("-b cut.gz", "cut off"),
        ("-p p.tsv", "use 'compare'"),
        ("-g g.tsv", "-g is given twice"),
        ("--header no --header yes", "--header FILE=yes"),
        ("--encoding q.tsv=utf-8", "none of the input files"),
        ("--root none", "--root has no effect"),
        ("--child-first -H icd10", "--child-first has no effect"),
        ("--unknown ignore", "--unknown has no effect"),
        ("--seed 1", "--seed has no effect"),
        ("--errors --worst 3 --format html", "--worst has no effect"),
        ("--pred-column g.tsv=2", "--pred-column has no effect on g.tsv"),
        ("--id-column key", "no column named 'key'"),
        ("--blank-cells 0", "--blank-cells has no effect"),
        ("--layout p.tsv=prefix", "cannot have the layout prefix"),
        ("--threshold 0.5", "--threshold cuts scores"),
        ("-o g.tsv", "would overwrite"),
        ("-o nowhere/out", "nowhere/out: No such file"),
        ("--metrics lca_f1", "-H"),
        ("--metrics flat_f", "did you mean 'flat_f1'"),
        ("--encoding utf-9", "not a known encoding"),
    ],
)
def test_bad_flags(files, write, command, flags, message):
    write("cut.gz", gzip.compress(PRED.encode())[:-9])
    assert message in command.refusal(*files(), *flags.split())


def test_literal_labels(files, command):
    assert command.json(*files("1\ta\n", "1\tA\n"), "--literal-labels")["scores"]["flat_f1"] == 0


def test_output_file(files, command):
    assert command.run(*files(), "-o", "out").out == ""
    assert Path("out").read_text() == command.run(*files()).out


def test_closed_pipe(files):
    rows = "".join(f"{i}\ta\n" for i in range(50_000))
    with subprocess.Popen(
        [INSTALLED, *files(rows, rows)], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_small_runs_import_little(files):
    def imported(*flags):
        command = [sys.executable, "-X", "importtime", "-m", "sklearn_hier.evaluator", *flags]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in lines.splitlines()}

    assert "numpy" not in imported("--help")
    assert imported(*files()) & {"numpy", "sklearn", "numba", "tqdm"} == {"numpy"}
    assert not imported("retrieval", *files()) & {"scipy.sparse._base", "sklearn_hier.plot._base"}


def test_progress_bar(monkeypatch, capsys):
    monkeypatch.setattr("sklearn_hier._utils.progress._QUIET_SECONDS", 0)
    token = SHOW_PROGRESS.set(True)
    compare(["a", "b"], [["a", "a"]])
    SHOW_PROGRESS.reset(token)
    assert "resampling" in capsys.readouterr().err


@pytest.fixture
def awkward(files):
    rows = "".join(f"{i}\t{label}\n" for i, label in enumerate(AWKWARD))
    return files(rows, rows)


def test_csv_cells_stay_text(awkward, command):
    rows = list(csv.DictReader(io.StringIO(command.run(*awkward, "--format", "csv").out)))
    names = [row["name"] for row in rows if row["section"] == "Per class"]
    assert not any(name.startswith(tuple("=+-@")) for name in names)
    assert {name.removeprefix("'") for name in names} == set(AWKWARD)


def test_latex_escapes(awkward, command):
    output = command.run(*awkward, "--format", "latex").out
    assert "\n50\\% a\\_b \\& c & 1.0000" in output
    assert "\n{[}a{]} & " in output


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(awkward, write, command):
    body = command.run(*awkward, "--format", "latex").out
    write(
        "t.tex",
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\\end{{document}}",
    )
    result = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t.tex"], capture_output=True)
    assert result.returncode == 0, result.stdout


def test_mesh(reference, command):
    folder = reference / "mesh"
    expected = json.loads((folder / "expected.json").read_text())
    flags = ["--lines", "-g", folder / "gold.txt", "-p", folder / "mti.txt", "-H"]
    scores = command.json(*flags, folder / "hierarchy.txt")["scores"]
    for family, average in (("hierarchical", "micro"), ("lca", "samples")):
        values = [scores[f"{family}_{part}"] for part in ("precision", "recall", "f1")]
        assert values == pytest.approx(expected[family][average], abs=1e-12)
    flags += [folder / "hierarchy_2013_cyclic.txt", "--unknown", "isolate"]
    assert " -> " in command.refusal(*flags)
    assert 0.3 < command.json(*flags, "--cycles", "merge")["scores"]["lca_f1"] < 0.45


@pytest.mark.parametrize("subcommand", ["evaluate", "compare"])
def test_map_is_no_default_for_scores_of_ancestors(subcommand, files, write, command):
    def measures(run):
        flags = subcommand, *files("1\tcat\n", run), "-H", write("h", "animal cat\nplant oak\n")
        report = command.json(*flags)
        return report.get("scores") or report["systems"]["p.tsv"]

    assert "map" in measures("1\tcat\t0.8\n1\toak\t0.1\n")
    assert {"map", "fmax"} & measures("1\tcat\t0.8\n1\tanimal\t0.9\n").keys() == {"fmax"}


@pytest.mark.parametrize("module", ["argparse", "numpy", "polars"])
def test_ctrl_c_while_the_command_loads(module):
    code = f"""
import runpy, sys
class Press:
    def find_spec(self, name, *_):
        if name == {module!r}:
            raise KeyboardInterrupt
sys.meta_path.insert(0, Press())
sys.argv[1:] = ["-g", {__file__!r}, "-p", {__file__!r}]
runpy.run_module("sklearn_hier.evaluator", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
