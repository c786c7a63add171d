"""Weights, counts, numbers, titles, groups and lists of classes, as people save them."""

import io
import json

import pandas as pd
import pytest

from sklearn_hier import FileFormatError
from sklearn_hier.io import read_numbering, read_weights

COUNTS = pd.Series({"cat": 1200, "dog": 40}, name="count").rename_axis("label")


def workbook(frame, **options):
    frame.to_excel(file := io.BytesIO(), **options)
    return file.getvalue()


def start_of(content):
    """A test's id, which parallel workers must agree on. A workbook's later bytes hold the time."""
    return repr(content[: 4 if isinstance(content, bytes) else 24])


@pytest.mark.parametrize("read", [read_weights, read_numbering])
@pytest.mark.parametrize(
    "content",
    [
        "cat 1200\ndog 40\n",
        "# from the training set\ncat\t1200\ndog\t40\n",
        "Our counts\n\nTier;Anzahl\ncat;1.200,0\ndog;40,0\n",
        "count,label\n1200,cat\n40,dog\n",
        "label,share,count\ncat,0.97,1200\ndog,0.03,40\n",
        'cat,"1,200.0"\ndog,40\n',
        "cat;1 200\ndog;40\n",
        COUNTS.to_csv(),
        COUNTS.reset_index().to_csv(),
        COUNTS.rename(None).rename_axis(None).to_csv(),
        COUNTS.to_json(),
        COUNTS.reset_index().to_json(orient="records", lines=True),
        COUNTS.to_frame().to_parquet(),
        workbook(COUNTS),
    ],
    ids=start_of,
)
def test_numbers_as_they_are_saved(read, content, write):
    assert read(write("n", content)) == {"cat": 1200, "dog": 40}


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ("1,200 0.5", [1200, 0.5]),
        ("1,200 0,5", [1.2, 0.5]),
        ("1,200 1,000,000", [1200, 1e6]),
        ("1.200 40", [1.2, 40]),
        ("1e3 -1", [1000, 0]),
        ("1,200 40", "line 1: '1,200' could be 1200 or 1.2"),
        ("0,5 0.5", "line 2: '0.5' has another decimal mark"),
        ("3 many", "line 2: expected a label and a number"),
        ("NA 3", "line 1: expected a label and a number"),
    ],
)
def test_marks_in_numbers(numbers, expected, write):
    path = write("n", "cat\t{}\ndog\t{}\n".format(*numbers.split()))
    if isinstance(expected, str):
        with pytest.raises(FileFormatError, match=expected):
            read_weights(path)
    else:
        assert list(read_weights(path).values()) == expected


def test_further_numbers_are_asked_about(write):
    path = write("n", "label,train,test\ncat,9,1\ndog,8,2\n")
    with pytest.raises(FileFormatError, match=r"(?s)2 train +9, 8.*score_column="):
        read_weights(path)
    assert read_weights(path, score_column="train") == {"cat": 9, "dog": 8}


@pytest.fixture
def flags(write):
    write("g", "".join(f"{i}\t{x}\n" for i, x in enumerate(["cat", "dog", "oak", "oak"] * 2, 1)))
    write("p", "".join(f"{i}\t{x}\n" for i, x in enumerate(["cat", "cat", "oak", "oak"] * 2, 1)))
    write("h", "animal cat\nanimal dog\nplant oak\nplant rose\n")
    return ["-g", "g", "-p", "p", "-H", "h", "--metrics", "flat_recall"]


def recalls(report):
    return {name: group["scores"]["flat_recall"] for name, group in report["groups"].items()}


SITES = pd.DataFrame({"id": range(1, 9), "site": list("abababab")})


@pytest.mark.parametrize(
    "content",
    [
        SITES.to_csv(),
        SITES[::-1].to_csv(),
        SITES.set_index("id").rename_axis(None).to_csv(),
        SITES[["site", "id"]].to_csv(index=False, header=False),
        SITES.to_parquet(),
        workbook(SITES),
        json.dumps({"a": [1, 3, 5, 7], "b": [2, 4, 6, 8]}),
    ],
    ids=start_of,
)
def test_groups_as_they_are_saved(content, flags, write, command):
    assert recalls(command.json(*flags, "--by", write("sites", content))) == {"a": 1, "b": 0.5}


def test_a_named_column_is_repeated_in_the_report(flags, write, command):
    flags += ["--by", write("sites", SITES.assign(ward="w").to_csv(index=False))]
    assert "3 ward" in command.refusal(*flags)
    report = command.json(*flags, "--true-column", "sites=site")
    assert report["read_as"][-2:] == ["--true-column", "sites=site"]
    assert recalls(command.json(*flags, *report["read_as"])) == {"a": 1, "b": 0.5}


def test_two_columns_of_classes_are_asked_about(flags, write, command):
    flags += ["--by-label", write("groups", "animal,cat\nanimal,dog\nplant,oak\n")]
    assert "which column holds" in command.refusal(*flags)
    assert recalls(command.json(*flags, "--id-column", "groups=2")) == {"animal": 0.5, "plant": 1}


def test_groups_of_documents_without_ids_in_parquet(write, command):
    flags = ["-g", write("g", "a\nb\na\nb\n"), "-p", write("p", "a\na\na\nb\n"), "--lines"]
    sites = write("sites", pd.DataFrame({"site": list("nsns")}).to_parquet())
    report = command.json(*flags, "--by", sites, "--metrics", "flat_recall")
    assert recalls(report) == {"n": 1, "s": 0.5}


@pytest.mark.parametrize("count", ['"1,200"', "1200"])
def test_thousands_in_counts(count, flags, write, command):
    counts = write("n", f"label,count\ncat,{count}\ndog,4\n")
    report = command.json(
        *flags, "--by-label", "frequency", "--train-counts", counts, "--bins", 999
    )
    assert recalls(report)["1000+"] == 1


def test_a_class_with_a_space_stays_whole(write, command):
    write("g", "id,label\n1,heart\n2,heart attack\n")
    write("p", "id,label\n1,heart\n2,heart\n")
    flags = ["-g", "g", "-p", "p", "--labels", write("chosen", "heart attack\n")]
    flags += ["--label-separator", "g=none"]
    assert list(command.json(*flags)["per_class"]) == ["heart attack"]


@pytest.mark.parametrize("hierarchy", [[], ["-H", "icd10"]])
def test_codes_in_side_tables_are_cut_too(hierarchy, write, command):
    write("g", "1\tE11.9\n2\tJ11.1\n3\tC50.9\n")
    write("p", "1\tE11.8\n2\tJ11.1\n3\tJ11.0\n")
    flags = ["-g", "g", "-p", "p", "--icd", *hierarchy, "--metrics", "flat_recall"]
    chosen = command.json(*flags, "--labels", write("chosen", "E11.9\nJ11.1\n"))
    assert chosen["scores"]["flat_recall"] == 1
    groups = write("groups", "E11.9\tsugar\nC50.1\tcancer\n")
    assert recalls(command.json(*flags, "--by-label", groups)) == {"sugar": 1, "cancer": 0}
    counts = ["--train-counts", write("n", "C50.1 6\nC50.9 6\nE11.9 1\n"), "--bins", 9]
    assert recalls(command.json(*flags, "--by-label", "frequency", *counts))["10+"] == 0


def test_spellings_hold_in_side_tables(flags, write, command):
    flags += ["--spellings", write("s", "hound\tdog\n")]
    assert (
        command.json(*flags, "--labels", write("chosen", "hound\n"))["scores"]["flat_recall"] == 0
    )
    counts = ["--train-counts", write("n", "hound 6\ndog 6\ncat 1\n"), "--bins", 9]
    assert recalls(command.json(*flags, "--by-label", "frequency", *counts))["10+"] == 0
