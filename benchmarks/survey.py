"""Every public function, estimator, job and subcommand, in every form, on few and on many samples.

Each cell is a time over that of the simplest floor for such work: one read of the files, one sort
of the scores, or one sparse product of each side with the table of ancestors. There are no
targets: the table is for finding what is slow.
"""

import inspect
import operator
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.dummy import DummyClassifier

import sklearn_hier as sh
from benchmarks.forms import CLASSES, EDGES, FORMS, HIERARCHY, TREE, Samples
from benchmarks.harness import Row, Stored, seconds
from sklearn_hier import files, io, plot
from sklearn_hier.evaluator import main

SIZES = 50, 10_000
REQUIRED = {"k": 5, "beta": 2, "n_train": 99}
REFUSALS = (
    "one (true )?label|one answer|are not probabilities|columns have no names"
    "|none can be a violation"
)
COMMANDS = [
    "evaluate -g true -p pred -H hierarchy",
    "evaluate -g true -p pred -H hierarchy --format html",
    "evaluate -g true -p pred -H hierarchy --errors --ci --format markdown",
    "evaluate -g true -p pred -H hierarchy --by sites --require lca_f1>0",
    "evaluate -g true -p pred -H hierarchy --by-label branch --ci",
    "evaluate -g true -p pred -H hierarchy --unknown penalize --ignore-case --coarse-truth",
    "evaluate -g true -p scores -H hierarchy",
    "compare -g true -p pred -p other -H hierarchy",
    "compare -g true -p old=pred -p new=other -p new=true -H hierarchy",
    "stages -g true -p other -p pred -H hierarchy",
    "retrieval -g qrels -p run",
]
JOBS = {
    "evaluate": ("true", "pred"),
    "compare": ("true", ["pred", "other"]),
    "stages": ("true", ["other", "pred"]),
    "retrieval": ("qrels", "run"),
}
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


def _referred(function: Any, y_true: Any, y_pred: Any, groups: Any, classes: Any) -> None:
    function(y_true, y_pred, y_confidence=np.linspace(0, 1, len(groups)), classes=classes)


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
    same = sh.make_measure(operator.eq, name="same", sets=True, no_answer=0)
    found |= {
        "evaluate": lambda y_true, y_pred, hierarchy, classes: sh.evaluate(
            y_true, y_pred, hierarchy=hierarchy, classes=classes
        ),
        "evaluate_by, of samples": lambda y_true, y_pred, hierarchy, classes, groups: (
            sh.evaluate_by(y_true, y_pred, hierarchy=hierarchy, classes=classes, groups=groups)
        ),
        "evaluate_by": lambda y_true, y_pred, hierarchy, classes: sh.evaluate_by(
            y_true, y_pred, hierarchy=hierarchy, classes=classes, label_groups="branch"
        ),
        "make_report": lambda y_true, y_pred, hierarchy, classes: str(
            sh.make_report(y_true, y_pred, hierarchy=hierarchy, classes=classes)
        ),
        "sample_scores": lambda y_true, y_pred, hierarchy, classes: sh.sample_scores(
            y_true, y_pred, hierarchy=hierarchy, classes=classes, measures=["hierarchical_f1"]
        ),
        "make_measure": lambda y_true, y_pred, classes: sh.evaluate(
            y_true, y_pred, classes=classes, measures=[same]
        ),
        "tune_referral": partial(_referred, sh.tune_referral),
        "join_levels": lambda groups: sh.join_levels([[str(x), "a"] for x in groups]),
        "split_levels": lambda groups: sh.split_levels([f"{x} > a" for x in groups]),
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
    found |= {f"files.{job}": partial(getattr(files, job), *paths) for job, paths in JOBS.items()}
    displays = {name: getattr(plot, name).from_predictions for name in plot.__all__}
    displays["ReferralDisplay"] = partial(_referred, displays["ReferralDisplay"])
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
    if any(x.kind == x.VAR_KEYWORD for x in parameters.values()) and not files_of(job):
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


def product_floor(samples: Samples) -> float:
    ancestors = HIERARCHY.graph.ancestors()[HIERARCHY.nodes(CLASSES)]
    true, pred = (sparse.csr_array(side, dtype=bool) for side in samples.matrices[:2])
    return seconds(lambda: (true @ ancestors).multiply(pred @ ancestors).sum(axis=1))[0]


def sort_floor(samples: Samples, form: str) -> float:
    stored = samples.top.data if form in ("lists", "sparse") else samples.scores.ravel()
    return seconds(partial(np.sort, stored), repeat=3)[0]


def files_of(job: Callable[..., Any]) -> list[str]:
    """The files that a job's arguments name."""
    words = re.findall(r"\w+", repr(getattr(job, "args", "")))
    return [word for word in words if Path(word).is_file()]


def read_floor(paths: list[str]) -> float:
    """The lines are read, and split at their tabs."""

    def read() -> None:
        for path in paths:
            pl.Series([Path(path).read_text()]).str.split("\n").explode().str.split("\t")

    return seconds(read)[0]


def run() -> Iterator[Row]:
    every = jobs()
    for count in SIZES:
        samples = Samples(count)
        forms = [samples.arguments(form) for form in FORMS]
        product, sorts = product_floor(samples), [sort_floor(samples, form) for form in FORMS]
        yield Row(f"{count:,} samples; the product", 1000 * product, "ms", detail=" ".join(FORMS))
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            samples.write(Path(folder))
            rows = []
            for name, job in every.items():
                parameters = set(inspect.signature(job).parameters)
                if paths := files_of(job):
                    floor, floors = "read", [read_floor(paths)]
                elif "y_score" in parameters:
                    floor, floors = "sort", sorts
                elif parameters & {"y", "y_true"}:
                    floor, floors = "product", [product] * len(forms)
                else:
                    floor, floors = "product", [product]
                times = np.array([timed(job, arguments) for arguments in forms[: len(floors)]])
                cells = "".join(f"{x:8.1f}".replace("nan", "  -") for x in times / floors)
                detail = f"{floor:<8}{1000 * np.nanmax(times):8.1f} ms{cells}"
                rows.append(Row(name[:76], float(np.nanmax(times / floors)), "x", detail=detail))
        yield from sorted(rows, key=lambda row: -row.value)
