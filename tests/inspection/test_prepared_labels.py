"""The analyses of labels that are prepared once, against the public functions."""

import numpy as np
import pytest

import sklearn_hier as sh
from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import Reader, as_nodes, check_known, unknown_labels
from sklearn_hier.decision._cut import filtered_labels, passed_all
from sklearn_hier.evaluation import Prepared
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.inspection._analysis import analyse_errors
from sklearn_hier.inspection._report import report_of
from sklearn_hier.inspection._stages import analyse_stages, filter_then_classifier
from sklearn_hier.inspection.levels import confusion_at_depth, confusion_of

TRUE = [{"cat"}, {"other"}, {"oak", "dog"}, {"rose"}, {"cat"}]
PRED = [["dog", "fox"], ["cat"], ["oak"], ["rose"], ["cat", "oak"]]
PASSED = np.array([True, False, True, False, True])
FILTERED = [row if passed else ["other"] for row, passed in zip(PRED, PASSED)]
FLAT = sh.Hierarchy([], nodes=["cat", "dog", "fox", "oak", "other", "rose"])
IDS = list("abcde")


def prepared_system(hierarchy):
    """The filtered labels beside the truth, and the rows as they were before the filter."""
    reader = Reader(hierarchy)
    unfiltered = reader.target(PRED).rows
    batch = reader.batch(TRUE, {"y_pred": [filtered_labels(unfiltered, PASSED, "other")]})
    return Prepared.of_batch(batch, hierarchy).systems[0]["y_pred"], unfiltered


@pytest.mark.parametrize("policy", ["isolate", "ignore"])
@pytest.mark.parametrize("has_hierarchy", [True, False])
def test_every_analysis_from_one_reading(taxa, monkeypatch, has_hierarchy, policy):
    hierarchy = taxa.with_leaves({"other": None}) if has_hierarchy else None
    titled = (hierarchy or FLAT).with_titles({"cat": "House cat"})
    options = {"hierarchy": titled, "handle_unknown": policy}
    errors = sh.error_analysis(TRUE, PRED, ids=IDS, binary_filter=PASSED, **options)
    tree = sh.hierarchical_classification_report(TRUE, FILTERED, **options)
    matrix, captions = confusion_at_depth(TRUE, FILTERED, **options)
    outputs = {"binary filter": PASSED, "classifier": PRED}
    stages = sh.stage_analysis(TRUE, outputs, ids=IDS, **options)

    system, unfiltered = prepared_system(hierarchy)
    monkeypatch.delattr(Reader, "batch")  # nothing is read from here on
    after = system.on_hierarchy(titled)
    before = after.with_output(unfiltered)
    assert analyse_errors(as_nodes(before, policy), IDS, PASSED).to_dict() == errors.to_dict()
    assert report_of(as_nodes(after, policy)) == tree
    found_matrix, found_captions = confusion_of(as_nodes(after, policy))
    assert (found_matrix.tolist(), found_captions) == (matrix.tolist(), captions)
    assert analyse_stages(filter_then_classifier(before, PASSED, IDS), "other", policy) == stages


def test_what_would_number_the_labels_differently_is_refused(taxa):
    system, unfiltered = prepared_system(taxa)
    assert system.on_hierarchy(taxa).with_output(unfiltered).matrix.nnz == 7
    with pytest.raises(ValueError, match="numbered for another hierarchy"):
        system.on_hierarchy(FLAT)
    with pytest.raises(ValueError, match="must have every label"):
        prepared_system(None)[0].on_hierarchy(taxa)
    with pytest.raises(ValueError, match="number its labels as the system does"):
        system.with_output(unfiltered._replace(names=unfiltered.names[::-1]))
    with pytest.raises(ValueError, match="a row for each sample"):
        system.with_output(LabelRows(unfiltered.names, np.zeros(2, int), np.zeros(0, int)))


def test_an_unknown_candidate_matters_only_where_it_is_scored(taxa):
    stages = {"candidates": [["cat", "fox"]]}
    assert sh.stage_analysis([{"cat"}], stages, hierarchy=taxa, k=1).misses == 0
    with pytest.raises(UnknownLabelError, match="y_pred has labels .* 'fox'"):
        sh.stage_analysis([{"cat"}], stages, hierarchy=taxa, k=2)


def test_several_filters():
    filters = [np.array([True, True, False]), None, np.array([True, False, True])]
    assert passed_all(filters, 3).tolist() == [True, False, False]
    assert passed_all([], 2).tolist() == [True, True]


def test_the_check_for_unknown_labels(taxa):
    labels = ["fox", "cat", None, "cats", "fox"]
    assert unknown_labels(taxa, labels) == ["fox", "cats"]
    check_known(taxa, labels, "y", "isolate")
    for policy, refused in (("error", ["fox", "cats"]), ("prefix", ["fox"])):
        with pytest.raises(UnknownLabelError, match="y has labels that are not in the") as error:
            check_known(taxa, labels, "y", policy)
        assert error.value.labels == refused
