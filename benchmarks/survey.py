"""Every public function, estimator and subcommand, in every form, on few and on many samples.

Each cell is a time over that of scikit-learn's flat F on the same samples. There are no targets:
the table is for finding what is slow.
"""

import inspect
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score

import sklearn_hier as sh
from benchmarks.forms import EDGES, FORMS, TREE, Samples
from benchmarks.harness import Row, Stored, seconds
from sklearn_hier import io, plot
from sklearn_hier.evaluator import main

SIZES = 50, 10_000
REQUIRED = {"k": 5, "beta": 2, "n_train": 99}
REFUSALS = "one (true )?label|are not probabilities|columns have no names|none can be a violation"
COMMANDS = [
    "evaluate -g true -p pred -H hierarchy",
    "evaluate -g true -p pred -H hierarchy --format html",
    "evaluate -g true -p scores -H hierarchy",
    "compare -g true -p pred -p other -H hierarchy",
    "stages -g true -p other -p pred -H hierarchy",
    "retrieval -g qrels -p run",
]
FILES = {
    "read_hierarchy": "hierarchy",
    "read_numbering": "numbering",
    "read_weights": "weights",
    "read_labels": "true",
    "read_scores": "scores",
    "read_trec_qrels": "qrels",
    "read_trec_run": "run",
    "read_bioasq": "bioasq",
    "read_weka_predictions": "weka",
}


def _scored(make: Any, y_true: Any, y_pred: Any, hierarchy: Any, classes: Any) -> None:
    made = make("hierarchical_f1", hierarchy=hierarchy, classes=classes)
    (made["hierarchical_f1"] if isinstance(made, dict) else made)(Stored(), y_pred, y_true)


def _fitted(kind: Any, y: Any, hierarchy: Any, classes: Any = None) -> None:
    options = {"classes": classes} if kind is sh.HierarchicalThresholdClassifierCV else {}
    X = np.zeros((np.shape(y)[0] if classes else len(y), 1))
    kind(DummyClassifier(), hierarchy=hierarchy, **options).fit(X, y).predict(X)


def _accumulated(y_true: Any, y_pred: Any, hierarchy: Any, classes: Any) -> None:
    accumulator = sh.Accumulator("hierarchical_f1", hierarchy=hierarchy, classes=classes)
    accumulator.update(y_true, y_pred)
    accumulator.compute()


def _split(y: Any, hierarchy: Any, classes: Any) -> None:
    X = np.zeros(np.shape(y)[0] if classes else len(y))
    list(sh.HierarchicalStratifiedKFold(hierarchy, classes=classes).split(X, y))


def _through_arff(y: Any, hierarchy: Any, classes: Any) -> None:
    X = np.zeros((np.shape(y)[0] if classes else len(y), 5))
    io.write_arff("arff", X, y, hierarchy=hierarchy, classes=classes)
    io.load_arff("arff")


def _on_a_tree(function: Any, y_true: Any, y_pred: Any, classes: Any) -> None:
    function(y_true, y_pred, hierarchy=TREE, classes=classes)


def _command(line: str) -> None:
    assert main([*line.split(), "-o", "out"]) == 0


def jobs() -> dict[str, Callable[..., Any]]:
    """Functions, each to be called with those of a form's arguments that it names."""
    public = {name: getattr(sh, name) for name in sh.__all__}
    found = {name: x for name, x in public.items() if inspect.isfunction(x)}
    del found["get_scorer_names"]  # it takes no data
    found |= {
        x: partial(_scored, public[x])
        for x in ("get_scorer", "get_scorers", "get_multimetric_scorer")
    }
    found |= {x: partial(_fitted, kind) for x, kind in public.items() if hasattr(kind, "predict")}
    found |= {
        "evaluate": lambda y_true, y_pred, hierarchy, classes: sh.evaluate(
            y_true, y_pred, hierarchy=hierarchy, classes=classes
        ),
        "Hierarchy": lambda: sh.Hierarchy(EDGES),
        "Accumulator": _accumulated,
        "HierarchicalStratifiedKFold": _split,
        "HierarchicalLabelBinarizer": lambda y, hierarchy, classes: sh.HierarchicalLabelBinarizer(
            hierarchy, classes=classes
        ).fit_transform(y),
        "write_arff and load_arff": _through_arff,
        "join_by_id": lambda relevant: io.join_by_id(relevant, dict(reversed(relevant.items()))),
    }
    found |= {x: partial(_on_a_tree, public[x]) for x in ("icm_score", "icm_norm_score")}
    found |= {name: partial(getattr(io, name), file) for name, file in FILES.items()}
    displays = {name: getattr(plot, name).from_predictions for name in plot.__all__}
    return found | displays | {f"sklearn-hier {x}": partial(_command, x) for x in COMMANDS}


def timed(job: Callable[..., Any], arguments: dict[str, Any]) -> float:
    """NaN if the job does not take this form, as many take only one label a sample."""
    parameters = inspect.signature(job).parameters
    given = {name: x for name, x in arguments.items() if name in parameters}
    given |= {
        name: x
        for name, x in REQUIRED.items()
        if name in parameters and parameters[name].default is inspect.Parameter.empty
    }
    if any(x.kind == x.VAR_KEYWORD for x in parameters.values()):
        given["classes"] = arguments["classes"]
    if "ax" in parameters:
        given["ax"] = Figure().subplots()
    try:
        inspect.signature(job).bind(**given)
    except TypeError:
        return np.nan
    try:
        (first,) = seconds(partial(job, **given), repeat=1, warm=False)
    except ValueError as error:
        if not re.search(REFUSALS, str(error)):
            raise
        return np.nan
    return min(first, *seconds(partial(job, **given), repeat=1 + 2 * (first < 0.05), warm=False))


def run() -> Iterator[Row]:
    every = jobs()
    for count in SIZES:
        samples = Samples(count)
        forms = [samples.arguments(form) for form in FORMS]
        (baseline,) = seconds(partial(f1_score, *samples.matrices[:2], average="samples"))
        yield Row(f"{count:,} samples; the baseline", 1000 * baseline, "ms", detail=" ".join(FORMS))
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            samples.write(Path(folder))
            rows = []
            for name, job in every.items():
                has_forms = not set(inspect.signature(job).parameters).isdisjoint(
                    {"y", "y_true", "y_score"}
                )
                ratios = [timed(job, x) / baseline for x in forms[: len(forms) if has_forms else 1]]
                cells = "".join(f"{x:8.1f}".replace("nan", "  -") for x in ratios)
                rows.append(Row(name, float(np.nanmax(ratios)), "x", detail=cells))
        yield from sorted(rows, key=lambda row: -row.value)
