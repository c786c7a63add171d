import arff
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sklearn_hier import FileFormatError, Hierarchy, io
from sklearn_hier.io import load_arff, write_arff
from sklearn_hier.io._source import read_text
from sklearn_hier.io.weka._arff import read_header, read_rows, tokens, unquote

HEADER = "@relation r\n@attribute x numeric\n@attribute colour {red,'sky blue'}\n"


def test_plain_file_with_all_that_weka_allows(write):
    text = (
        "% comment\n@RELATION 'a b'\n@attribute docId numeric\n\t@attribute x real {0.5}\n"
        "@attribute day date yyyy-MM-dd\n@attribute note string\n"
        "@attribute colour {red,\n 'sky blue'} % comment\n"
        "@attribute class {'Graves\\' disease','?'}\n@data\n"
        "007,1.5,1970-01-02,'5\\% a',red,'Graves\\' disease', % comment\n"
        "8 ? ? n ? '?' {2}\n"
        "{0 9,3 m,4 'sky blue',5 ?}\n"
    )
    data = load_arff(write("a.arff", text))
    assert data.feature_names == ["x", "day", "colour=red", "colour=sky blue"]
    np.testing.assert_equal(data.data, [[1.5, 86_400_000, 1, 0], [np.nan] * 4, [0, 0, 0, 1]])
    assert data.target.tolist() == ["Graves' disease", "?", None]
    assert data.ids.tolist() == ["007", "8", "9"]
    assert data.sample_weight.tolist() == [1, 2, 1]
    assert data.text["note"].tolist() == ["5% a", "n", "m"]
    assert load_arff("a.arff", drop_unlabelled=True).data.shape == (2, 4)


def test_one_header_gives_the_same_columns(write):
    head = HEADER + "@attribute c {a,b}\n@data\n"
    train, test = (
        load_arff(write("a", head + "1,red,a\n")),
        load_arff(write("b", head + "{1 'sky blue',2 b}\n")),
    )
    assert train.feature_names == test.feature_names
    assert test.data.toarray().tolist() == [[0, 0, 1]]
    assert load_arff("b", drop="if_binary").data.toarray().tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("entries", "row", "override", "parents"),
    [
        ("A,A/x,B,B/x", "A/x@B", None, ("A",)),
        ("A/x,B/x", "A/x", None, ("A",)),
        ("root/A,root/B,A/x,B/x", "x", None, ("A", "B")),
        ("A/x,B/x", "A", "tree", ()),
    ],
)
def test_clus(write, entries, row, override, parents):
    text = f"{HEADER}@attribute class hierarchical {entries}\n@data\n1,red,{row}\n"
    data = load_arff(write("a", text), hierarchy_type=override)
    assert data.target.tolist() == [tuple(row.split("@"))]
    assert data.hierarchy.parents(data.target[0][0]) == parents


def test_meka_and_mulan(write):
    text = (
        "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute b {1,0}\n"
        "@attribute c {0,1}\n@data\n1,1,0\n"
    )
    assert load_arff(write("a", text)).target.tolist() == [("a",)]
    xml = write("x", '<labels><label name="c"><label name="b"/></label></labels>')
    data = load_arff("a", labels_xml=xml)
    assert (data.target.tolist(), data.hierarchy.parents("b")) == ([("b",)], ("c",))
    filtered = text.replace(": -C 1", "-weka.filters.unsupervised.instance.RemoveWithValues: -C 2")
    assert load_arff(write("a", filtered)).target.tolist() == ["0"]


@pytest.mark.parametrize(
    ("tail", "line", "message"),
    [
        ("@data\n1,'5% z'\n", 5, "not among the declared values"),
        ("@data\n1,red\n'5% a'\n", 6, "does not fit"),
        ("@data\nnan,red\n", 5, "must be a number"),
        ("@data\n1,'red\n", 5, "never closed"),
        ("@data\n{0 1,0 2}\n", 5, "each position once"),
        ("@data\n{0 1,1 red\n", 5, "braces"),
        ("@attribute c hierarchical A\n@data\n{1 1,3 A}\n", 6, "sparse Clus"),
        ("@attribute c hierarchical A\n@data\n1,red,B\n", 6, "'B' is not in the header"),
        ("@attribute b relational\n", 4, "relational"),
        ("@attribute x string\n@data\n", 4, "twice"),
        ("", 4, "no @data"),
    ],
)
def test_refusals(write, tail, line, message):
    with pytest.raises(FileFormatError, match=message) as caught:
        load_arff(write("a", HEADER + tail))
    assert caught.value.line == line


TEXT = st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), min_size=1, max_size=8)


@given(
    st.lists(
        TEXT | st.sampled_from(["?", "{a}", "@data", "a,b", "50% 'x' \\"]),
        min_size=2,
        max_size=4,
        unique=True,
    ),
    st.booleans(),
)
def test_text_survives_a_round_trip(write, labels, as_sparse):
    X = np.eye(len(labels), 2) / 3
    X[0, 1] = np.nan
    weights = np.arange(len(labels)) + 0.5
    write_arff(
        "a.arff", sparse.csr_array(X) if as_sparse else X, labels, ids=labels, sample_weight=weights
    )
    data = load_arff("a.arff")
    assert data.target.tolist() == data.ids.tolist() == labels
    np.testing.assert_equal(data.data.toarray() if as_sparse else data.data, X)
    np.testing.assert_equal(data.sample_weight, weights)


def test_written_file_as_liac_arff_reads_it(write):
    write_arff("a.arff", [[1, 0.25], [0, np.nan]], ["a b", "50%"], feature_names=["x y", "z"])
    assert arff.loads(read_text("a.arff"))["data"] == [[1, 0.25, "a b"], [0, None, "50%"]]


@pytest.mark.parametrize(
    ("hierarchy", "y"),
    [
        (None, [("a", "b c"), ()]),
        (Hierarchy.from_delimited(["A/x", "B/x"]), [("B", "A/x"), ("B/x",)]),
        (
            Hierarchy([("all", "a"), ("all", "b c"), ("a", "d"), ("b c", "d")]),
            [("d",), ("a", "b c")],
        ),
    ],
)
def test_label_sets_survive_a_round_trip(write, hierarchy, y):
    write_arff("a.arff.gz", np.eye(2), y, hierarchy=hierarchy)
    data = load_arff("a.arff.gz")
    assert (data.target.tolist(), data.hierarchy) == (y, hierarchy)


def test_labels_that_clus_cannot_hold(write):
    with pytest.raises(ValueError, match="rename 'a/b'"):
        write_arff("a", [[1]], ["a/b"], hierarchy=Hierarchy([("r", "a/b")]))


@pytest.mark.parametrize(
    ("name", "xml", "rows", "classes", "depth"),
    [
        ("clus_funcat/pheno_FUN.train", None, 656, 455, 6),
        ("clus_funcat/pheno_FUN.valid", None, 353, 455, 6),
        ("clus_funcat/pheno_FUN.test", None, 582, 455, 6),
        ("clus_go/pheno_GO.train", None, 653, 3127, 14),
        ("clus_go/pheno_GO.valid", None, 352, 3127, 14),
        ("clus_go/pheno_GO.test", None, 581, 3127, 14),
        ("clus_imclef/ImCLEF07A_Test", None, 1006, 96, 3),
        ("clus_imclef/ImCLEF07D_Test", None, 1006, 46, 3),
        ("meka/solar_flare", None, 323, 15, None),
        ("meka/Music-test", None, 101, 6, None),
        ("mulan/flags-train", "flags", 129, 7, None),
        ("mulan/flags-test", "flags", 65, 7, None),
        ("mulan/medical-train", "medical", 333, 45, None),
        ("mulan/hierarchical-test", "hierarchical", 800, 364, 5),
    ],
)
def test_reference_sets(reference, name, xml, rows, classes, depth):
    data = load_arff(
        reference / f"arff/{name}.arff", labels_xml=xml and reference / f"arff/mulan/{xml}.xml"
    )
    assert data.data.shape == (rows, len(data.feature_names))
    assert (len(data.target), len(data.classes), data.ids) == (rows, classes, None)
    assert set().union(*data.target) <= set(data.classes)
    if depth:
        edges = nx.dag_longest_path_length(data.hierarchy.to_networkx())
        assert edges + (data.hierarchy.root is None) == depth


def test_stale_meka_option_is_refused(reference):
    with pytest.raises(FileFormatError, match="labels_xml"):
        load_arff(reference / "arff/mulan/medical-train.arff")


def test_cases_give_wekas_values(reference):
    for entry in (reference / "arff/cases/weka_reads.tsv").read_text("utf-8").splitlines():
        name, verdict = entry.split("\t")
        path = reference / f"arff/cases/{name}.arff"
        if name.startswith("bom_") or name.endswith("_wrapped") or name == "hierarchical":
            assert len(load_arff(path).target) == 1  # more lenient than Weka
        elif verdict.startswith("REFUSES") or name == "relational":
            with pytest.raises(FileFormatError):
                load_arff(path)
        else:
            check_values(path, verdict)


def check_values(path, verdict):
    lines = read_text(path).split("\n")
    header = read_header(path, lines)
    rows = read_rows(header, lines)
    count, _, printed = verdict.partition(" rows=")[2].partition(" ")
    assert len(load_arff(path).target) == int(count)
    assert verdict.startswith(f"ok {header.attributes[0].name} rows=")
    for row, text in enumerate(printed.strip("[]").split("][") if printed else []):
        for column, (attribute, word) in enumerate(zip(header.attributes, tokens(text))):
            if word == "?":
                assert np.isnan(rows.numbers(column)[row])
            elif attribute.kind in ("numeric", "date"):
                expected = (
                    np.datetime64(word, "ms").astype(float)
                    if attribute.kind == "date"
                    else float(word)
                )
                assert rows.numbers(column)[row] == expected
            else:
                value = rows.texts(column)[row]
                assert value == unquote(word) or (len(value) > 1e5 and value.startswith(word))


@pytest.mark.parametrize("as_sparse", [False, True])
def test_a_feature_named_id_and_infinity_survive(write, as_sparse):
    X = np.array([[7, np.inf], [8, -np.inf], [9, np.nan]])
    write_arff("f", sparse.csr_array(X) if as_sparse else X, list("aba"), feature_names=["id", "x"])
    data = load_arff("f")
    assert (data.feature_names, data.ids) == (["id", "x"], None)
    np.testing.assert_array_equal(sparse.csr_array(data.data).toarray(), X)


def test_names_that_only_clus_allows(write):
    attributes = "".join(f"@attribute {name} numeric\n" for name in ("gc%", "x", "x"))
    data = load_arff(
        write(
            "f", f"@relation r\n{attributes}@attribute c hierarchical a,a/b\n@data\n1,2,NaN,a/b\n"
        )
    )
    assert data.feature_names == ["gc%", "x", "x"]
    np.testing.assert_array_equal(data.data, [[1, 2, np.nan]])


def test_clus_attribute_names(tmp_path):
    path = tmp_path / "genes.arff"
    path.write_text(
        "@RELATION r\n@ATTRIBUTE heat numeric\n@ATTRIBUTE heat numeric\n"
        "@ATTRIBUTE plus_2%_salt numeric\n"
        "@ATTRIBUTE class hierarchical 01,01/01,02\n@DATA\n1,2,3,01/01@02\n"
    )
    assert io.load_arff(path).data.tolist() == [[1, 2, 3]]


def test_meka_with_a_small_c(tmp_path):
    path = tmp_path / "tags.arff"
    path.write_text(
        "@relation 'tags: -c 2'\n@attribute a {0,1}\n@attribute b {0,1}\n"
        "@attribute x numeric\n@data\n1,1,0.5\n"
    )
    assert set(io.load_arff(path).target[0]) == {"a", "b"}
