"""What the flags mean for the measures."""

from __future__ import annotations

import hashlib
from argparse import Namespace
from typing import Any

from sklearn_hier.evaluator._documents import Documents
from sklearn_hier.io import read_numbering
from sklearn_hier.metrics.hemkit import node_numbers
from sklearn_hier.scorers import find_measure


def check_metrics(args: Namespace) -> None:
    """Refuse --metrics before any file is read."""
    for name in _wanted(args):
        if find_measure(name).needs_hierarchy and not (args.hierarchy or args.path_separator):
            raise ValueError(f"{name} needs a hierarchy. Give one with -H or --path-separator.")


def _wanted(args: Namespace) -> list[str]:
    return [*(args.metrics or ()), *(["hemkit_lca_f1"] if getattr(args, "hemkit", False) else ())]


def measure_params(args: Namespace, docs: Documents) -> tuple[dict[str, Any], dict[str, Any]]:
    """The measures' parameters, and the settings for the signature."""
    params = {
        "hierarchy": docs.hierarchy,
        "handle_unknown": args.unknown,
        "zero_division": 0,
        "n_jobs": -1,
    }
    if docs.hierarchy is None or "hemkit_lca_f1" not in _wanted(args):
        return params, docs.settings
    numbering = None
    if args.numbering:
        numbering = read_numbering(args.numbering, encoding=args.encoding)
    elif all(label.isdecimal() for label in docs.hierarchy.labels):
        numbering = {label: int(label) for label in docs.hierarchy.labels}
    numbers = node_numbers(docs.hierarchy, numbering).astype("<i8")
    settings = {
        "numbering": hashlib.sha256(numbers.tobytes()).hexdigest()[:12],
        "max-distance": args.max_distance or "none",
    }
    return params | {
        "numbering": numbering,
        "max_distance": args.max_distance,
    }, docs.settings | settings
