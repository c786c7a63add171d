import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

from sklearn_hier import Hierarchy, plot

DISPLAYS = [getattr(plot, name) for name in plot.__all__]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("display", DISPLAYS)
def test_from_estimator_draws_on_the_given_axes(display, taxa, blobs):
    figure, ax = plt.subplots()
    drawn = display.from_estimator(LogisticRegression().fit(*blobs), *blobs, hierarchy=taxa, ax=ax)
    assert (drawn.ax_, drawn.figure_) == (ax, figure)
    assert ax.has_data()


WITHOUT_LABELS = plot.DepthScoresDisplay, plot.AccuracySpecificityDisplay, plot.ReferralDisplay


def test_names_of_levels_are_not_typeset(taxa):
    name = r"$\nonsense$"
    named = taxa.with_levels([name])
    cut = plot.ReferralDisplay.from_predictions(["cat"], ["cat"], y_confidence=[1]).referral
    by_level = plot.DepthScoresDisplay.from_predictions(["cat"], ["cat"], hierarchy=named)
    for drawn in by_level, plot.ReferralDisplay({name: cut}).plot():
        output = io.StringIO()
        with plt.rc_context({"svg.fonttype": "none"}):
            drawn.figure_.savefig(output, format="svg")
        assert name in output.getvalue()


@pytest.mark.parametrize("display", [x for x in DISPLAYS if x not in WITHOUT_LABELS])
def test_labels_are_not_typeset(display):
    labels = ["$a_b$", r"$\nonsense$"]
    pred = dict.fromkeys(labels, labels) if display is plot.ComparisonDisplay else labels
    options = {"hierarchy": Hierarchy([], nodes=labels)}
    if display is plot.HierarchicalPrecisionRecallDisplay:
        pred, options = np.eye(2), options | {"classes": labels, "name": labels[0]}
    drawn = display.from_predictions(labels, pred, **options)
    output = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        drawn.figure_.savefig(output, format="svg")
    assert ">$a_b$" in output.getvalue().replace("> ", ">")


def test_icicle_colours_are_f1(taxa):
    drawn = plot.IcicleDisplay.from_predictions(["cat", "dog"], ["cat", "cat"], hierarchy=taxa)
    assert drawn.bars_.get_array().tolist() == pytest.approx([1, 2 / 3, 0])


def test_depth_lines(taxa):
    drawn = plot.DepthScoresDisplay.from_predictions(
        ["cat", "dog"], ["cat", "animal"], hierarchy=taxa
    )
    assert [list(line.get_ydata()) for line in drawn.ax_.lines] == [[1, 1], [1, 0.5], [1, 2 / 3]]


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_confusions_equal_scikit_learn(taxa, depth):
    sides = np.random.default_rng(0).choice(taxa.labels, size=(2, 60))
    drawn = plot.HierarchicalConfusionDisplay.from_predictions(*sides, hierarchy=taxa, depth=depth)
    lifted = [[(*taxa.parents(x), x)[:depth][-1] for x in side] for side in sides]
    np.testing.assert_array_equal(
        drawn.confusion_matrix, confusion_matrix(*lifted, labels=drawn.display_labels)
    )


def test_confusions_of_label_sets(taxa):
    drawn = plot.HierarchicalConfusionDisplay.from_predictions(
        [{"cat"}, {"cat", "dog"}], [{"dog", "oak"}, {"cat"}], hierarchy=taxa, depth=2, max_classes=2
    )
    assert drawn.display_labels == ["cat", "dog", "(rest)", "(none)"]
    assert drawn.confusion_matrix[:2].tolist() == [[1, 0.5, 0.5, 0], [0, 0, 0, 1]]
