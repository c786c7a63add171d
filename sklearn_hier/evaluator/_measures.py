"""What the flags mean for the measures."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from sklearn_hier._parameters import REQUIRED
from sklearn_hier.evaluation import Evaluator, parse_name
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io import read_numbering


def check_metrics(args: Namespace) -> None:
    """Refuse --metrics before any file is read."""
    for name in [*(args.metrics or ()), *["hemkit_lca_f1"] * getattr(args, "hemkit", False)]:
        measure, params = parse_name(name)
        needs_one = measure.parameters["hierarchy"].default is REQUIRED or params.get("depth")
        if needs_one and not (args.hierarchy or args.path_separator):
            raise ValueError(f"{name} needs a hierarchy. Give one with -H or --path-separator.")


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
        offered["numbering"] = read_numbering(args.numbering, encoding=args.encoding)
    elif hierarchy is not None and all(label.isdecimal() for label in hierarchy):
        offered["numbering"] = {label: int(label) for label in hierarchy}
    return Evaluator(measures, params, offered)
