import datetime
import decimal
import shlex
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sklearn_hier import FileFormatError
from sklearn_hier.io import read_labels, read_scores

pytestmark = pytest.mark.usefixtures("write")


def workbook(*rows, merged=(), number_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    if number_format:
        book.active["B2"].number_format = number_format
    book.save("t.xlsx")
    return "t.xlsx"


def edited(path, old, new):
    """A copy of a workbook with other markup, as another program would write it."""
    with zipfile.ZipFile(path) as given, zipfile.ZipFile("edited.xlsx", "w") as copy:
        assert any(old in given.read(name).replace(b" />", b"/>") for name in given.namelist())
        for name in given.namelist():
            copy.writestr(name, given.read(name).replace(b" />", b"/>").replace(old, new))
    return "edited.xlsx"


def test_a_merged_cell_holds_for_all_its_rows():
    rows = [["Results"], ["id", "label"], ["d1", "cat"], [None, "dog"], ["d2", "cat"], ["d3"]]
    path = workbook(*rows, merged=["A1:B1", "A3:A4", "B5:B6"])
    assert read_labels(path) == {"d1": ("cat", "dog"), "d2": ("cat",), "d3": ("cat",)}


def test_a_merged_cell_holds_for_all_its_columns():
    path = workbook(["id", "a", "b"], ["d1", "cat"], ["d2", "dog", "oak"], merged=["B2:C2"])
    assert read_labels(path, label_column="b") == {"d1": ("cat",), "d2": ("oak",)}


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        *((250, x, "250.00") for x in ("0.00", "0.00_ ", "#,##0.00", "#.00", "[Blue]0.00")),
        (250, r"0.00_);[Red]\(0.00\)", "250.00"),
        (250, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "250.00"),
        (250, "0.0#", "250.0"),
        (250, "@", "250"),
        (1200, "#,##0", "1200"),
        (4410, "000000", "004410"),
        (8.45, "000.0", "008.45"),
        (-8, "000", "-008"),
        (10121, r"00\.00\.00", "01.01.21"),
        (1234567, "000-00", "12345-67"),
        (849, '"E"000.0', "E849.0"),
        (7, '0.0" kg"', "7.0"),
        (0.25, "0.00%", "0.25"),
        (1200, "0.00E+00", "1200"),
    ],
)
def test_a_number_keeps_what_its_format_adds_to_a_code(value, number_format, shown):
    rows = [["id", "label"], ["d1", value], ["d2", "V45.81"], ["d3", "V30.0"]]
    assert read_labels(workbook(*rows, number_format=number_format))["d1"] == (shown,)


def test_formulas():
    path = workbook(["id", "label"], ["d1", "cat"], ["d2", "=B2"])
    with pytest.raises(FileFormatError, match="cell B3 was never calculated"):
        read_labels(path)
    with zipfile.ZipFile(path) as archive:
        empty = b"<v></v>" if b"<v></v>" in archive.read("xl/worksheets/sheet1.xml") else b"<v/>"
    formula = b"><f>B2</f>" + empty
    with pytest.raises(FileFormatError, match="cell B3 was never calculated"):
        read_labels(edited(path, formula, b"><f>B2</f><v>0</v>"))
    assert read_labels(edited(path, formula, b' t="str"><f>B2</f><v>cat</v>'))["d2"] == ("cat",)


def test_a_formula_in_a_column_that_is_passed_over():
    path = workbook(["id", "label", "check"], ["d1", "cat", "=B2"], ["d2", "dog", "=B3"])
    assert read_labels(path, label_column="label") == {"d1": ("cat",), "d2": ("dog",)}
    with pytest.raises(FileFormatError, match="cell C2 was never calculated"):
        read_labels(path, label_column="check")


def test_sheets(write, command):
    book = openpyxl.Workbook()
    for title, label in (("Old run", "dog"), ("2", "cat")):
        sheet = book.create_sheet(title)
        for row in (["id", "label"], ["d1", "cat"], ["d2", label]):
            sheet.append(row)
    book.save("t.xlsx")
    flags = ["-g", write("g", "id,label\nd1,cat\nd2,cat\n"), "-p", "t.xlsx"]
    lines = command.refusal(*flags).splitlines()[1:]
    reports = [command.json(*flags, *shlex.split(line, comments=True)) for line in lines]
    assert [report["scores"]["flat_f1"] for report in reports] == [0.5, 1]
    assert (
        read_labels("t.xlsx", sheet="2")["d2"] == read_labels("t.xlsx", sheet=3)["d2"] == ("cat",)
    )
    with pytest.raises(FileFormatError, match="no sheet 'Old rum' .did you mean 'Old run'"):
        read_labels("t.xlsx", sheet="Old rum")


def parquet(**columns):
    pq.write_table(pa.table({"id": ["d1", "d2"], **columns}), "t.parquet")
    return "t.parquet"


def test_a_map_of_scores():
    scores = pa.array([[("a", 0.1), ("b", 0.9)], [("a", 0.4)]], pa.map_(pa.string(), pa.float64()))
    found = read_scores(parquet(scores=scores))
    assert list(found.classes) == ["a", "b"]
    assert found.scores.toarray().tolist() == [[0.1, 0.9], [0.4, 0]]


IMAGE = b"\x89PNG\xff"
UNUSED = {
    "duration": pa.array([datetime.timedelta(seconds=1)] * 2),
    "time": pa.array([datetime.time(1)] * 2),
    "zoned": pa.array([0, 1], pa.timestamp("s", "Europe/Paris")),
    "decimal": pa.array([decimal.Decimal("1.50")] * 2),
    "null": pa.nulls(2),
    "binary": pa.array([IMAGE, None]),
    "image": pa.array([{"bytes": IMAGE, "path": "x.png"}] * 2),
    "images": pa.array([[{"bytes": IMAGE, "path": "x.png"}], []]),
    "binaries": pa.array([[IMAGE], []]),
    "boxes": pa.array([[[1.5, 2]], []]),
    "embedding": pa.array([[1.5, 2]] * 2, pa.list_(pa.float32(), 2)),
    "map of lists": pa.array([[("a", [1])], None], pa.map_(pa.string(), pa.list_(pa.int8()))),
    "maps": pa.array([[[("a", 1)]], []], pa.list_(pa.map_(pa.string(), pa.int8()))),
    "far date": pa.array([2**62, 0], pa.timestamp("us")),
}


@pytest.mark.parametrize("kind", UNUSED)
def test_an_unused_column_may_be_of_any_type(kind):
    path = parquet(label=["a", "b"], other=UNUSED[kind])
    assert read_labels(path, label_column="label") == {"d1": ("a",), "d2": ("b",)}
