"""What the flags mean for the measures."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from sklearn_hier._parameters import REQUIRED
from sklearn_hier.evaluation import Evaluator, parse_name
from sklearn_hier.evaluator._documents import Documents
from sklearn_hier.evaluator._sources import encoding_of
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._numbering import read_numbering


def check_metrics(args: Namespace) -> None:
    """Refuse --metrics before any file is read."""
    for name in [*(args.metrics or ()), *["hemkit_lca_f1"] * getattr(args, "hemkit", False)]:
        measure, params = parse_name(name)
        needs_one = measure.parameters["hierarchy"].default is REQUIRED or params.get("depth")
        if needs_one and not (args.hierarchy or args.path_separator or args.levels):
            raise ValueError(f"{name} needs a hierarchy. Give one with -H or --path-separator.")


def chosen_measures(args: Namespace, docs: Documents, defaults: list[str]) -> list[str]:
    """The measures asked for, or the defaults, if the files hold what they take."""
    names = args.metrics or defaults
    wanted = {name: parse_name(name)[0].takes.output for name in names}
    flags = ("hemkit", "errors", "explain", "tex", "binary_prediction_file")
    wanted |= {f"--{flag}": "y_pred" for flag in flags if getattr(args, flag, None)}
    for name, output in wanted.items():
        if output == "y_pred" and output not in docs.outputs:
            raise ValueError(
                f"{name} needs predicted labels, but the predictions are scores. Cut them with "
                "--threshold T or --top-k K."
            )
        if output not in docs.outputs:
            raise ValueError(
                f"{name} is a measure of scores. It needs every system's scores, for known classes "
                f"and without a binary filter, but the layout is {docs.layouts[-1]}. For "
                "ranked lists, see 'sklearn-hier retrieval'."
            )
    return names


def evaluator_of(
    measures: Iterable[Any], args: Namespace, hierarchy: Hierarchy | None, **params: Any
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
