"""What the flags mean for the measures."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np

from sklearn_hier._parameters import REQUIRED
from sklearn_hier.evaluation import Evaluator, Measure, chosen, parse_name
from sklearn_hier.evaluator._documents import Documents
from sklearn_hier.evaluator._sources import encoding_of
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._numbering import read_numbering
from sklearn_hier.io._weights import read_weights

_FILES = {"node_weights": "ia", "train_counts": "train_counts", "heights": "heights"}


def check_metrics(args: Namespace) -> None:
    """Refuse --metrics and --suite before any file is read."""
    names = [*(args.metrics or ()), *["hemkit_lca_f1"] * getattr(args, "hemkit", False)]
    parsed = {name: parse_name(name) for name in names}
    if args.suite:
        entries = chosen(None, args.suite, ["y_score"], {}).entries({}).values()
        parsed |= {f"--suite {args.suite}": next(iter(entries))[:2]}
    for name, (measure, params) in parsed.items():
        needs_one = measure.parameters["hierarchy"].default is REQUIRED or params.get("depth")
        if needs_one and not (args.hierarchy or args.path_separator or args.levels):
            raise ValueError(f"{name} needs a hierarchy. Give one with -H or --path-separator.")
        if "train_counts" in measure.parameters and not args.train_counts:
            raise ValueError(f"{name} needs --train-counts and --n-train.")


def measure_params(args: Namespace) -> dict[str, Any]:
    """The parameters that flags set, and that some measure must therefore take."""
    given = {
        name: getattr(args, name)
        for name in ("average", "propagate", "norm", "no_orphans", "n_train")
    }
    params: dict[str, Any] = {
        name: None if value == "none" else value for name, value in given.items() if value
    }
    if args.threshold_step:
        params["thresholds"] = np.arange(args.threshold_step, 1, args.threshold_step)
    for name, flag in _FILES.items():
        if path := getattr(args, flag):
            params[name] = read_weights(path, encoding=encoding_of(args, path))
    if "(root)" in params.get("heights", ()):
        params["heights"][None] = params["heights"].pop("(root)")
    return params


def main_evaluator(
    args: Namespace, docs: Documents, defaults: list[str], more: list[Measure]
) -> Evaluator:
    """The suite, the measures asked for or the defaults, if the files hold what they take."""
    measures = chosen(
        args.metrics or (None if args.suite else defaults), args.suite, docs.outputs, {}
    )
    measures = measures if args.suite else [*measures, *more]
    evaluator = evaluator_of(measures, args, docs.hierarchy, **measure_params(args))
    flags = ("hemkit", "errors", "explain", "tex", "binary_prediction_file")
    wanted = {f"--{flag}": "y_pred" for flag in flags if getattr(args, flag, None)}
    ranks = docs.are_ranked and "y_pred" in docs.outputs
    for name, request in evaluator.requests.items():
        if not (request.measure.takes.ranks and ranks):
            wanted[f"{name}, of --suite {args.suite}," if args.suite else name] = request.output
    for name, output in wanted.items():
        if output == "y_pred" and output not in docs.outputs:
            raise ValueError(
                f"{name} needs predicted labels, but the predictions are scores. Cut them with "
                "--threshold T or --top-k K."
            )
        if output not in docs.outputs:
            raise ValueError(
                f"{name} is a measure of scores. It needs every system's scores, for known classes "
                f"and without a binary filter, but the layout is {docs.readings.layouts[-1]}. For "
                "ranked lists, see 'sklearn-hier retrieval'."
            )
    return evaluator


def evaluator_of(
    measures: Any, args: Namespace, hierarchy: Hierarchy | None, **params: Any
) -> Evaluator:
    """The measures, each with those of the flags that concern it."""
    offered = {
        "hierarchy": hierarchy,
        "handle_unknown": args.unknown,
        "zero_division": 0,
        "n_jobs": -1,
        "max_distance": args.max_distance,
    }
    if args.numbering:
        offered["numbering"] = read_numbering(
            args.numbering, encoding=encoding_of(args, args.numbering)
        )
    elif hierarchy is not None and all(label.isdecimal() for label in hierarchy):
        offered["numbering"] = {label: int(label) for label in hierarchy}
    return Evaluator(
        measures, params | ({"average": args.average} if args.average else {}), offered
    )


def cycle_facts(docs: Documents) -> dict[str, str]:
    """Why six of BioASQ's sixteen figures are absent, if they are."""
    reason = (
        f"HEMKit has no defined scores on a hierarchy with cycles, such as that of {docs.cycle}"
    )
    return {"hP, hR, hF, LCA-P, LCA-R and LCA-F are absent": reason} if docs.cycle else {}
