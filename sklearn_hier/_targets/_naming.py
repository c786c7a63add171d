"""Settles what the columns of a truth and a prediction are called, and that the two fit."""

from __future__ import annotations

import itertools
from typing import Any

from sklearn_hier._labels import Label, listed
from sklearn_hier._targets._forms import Target, class_names, read_form


def wants_paths(hierarchy: Any) -> bool:
    """Whether targets are to be read as paths under this `hierarchy` argument."""
    return (
        hierarchy == "paths"
        if isinstance(hierarchy, str)
        else getattr(hierarchy, "_is_paths", False)
    )


def read_pair(
    y_true: Any,
    y_pred: Any,
    classes: Any,
    paths: bool,
    need_names: bool = True,
    what: str = "y_pred",
) -> tuple[Target, Target]:
    """Read a truth and a prediction, and settle the names of their columns."""
    names = None if classes is None else class_names(classes, paths)
    true, pred = read_form(y_true, "y_true", names, paths), read_form(y_pred, what, names, paths)
    if len(true) != len(pred):
        raise ValueError(
            f"y_true has {len(true):,} samples and {what} has {len(pred):,}. "
            "Pass one entry for each sample, in the same order."
        )
    if names is None and not (need_names or true.named or pred.named):
        true = true.with_names(true.rows.names)
    true = _name_columns(true, "y_true", names)
    if not pred.named and true.form == "indicator":
        if names is not None and names != true.rows.names and len(names) == len(true.rows.names):
            raise ValueError(
                "classes and the columns of y_true are in different orders, so it is unclear "
                f"which names the columns of {what}. Put them in one order, or leave classes out."
            )
        names = true.rows.names if names is None else names
    pred = _name_columns(pred, what, names)
    if paths:
        _check_printed_steps(true, pred)
    return true, pred


def read_target(
    y: Any, classes: Any, paths: bool, what: str = "y", need_names: bool = True
) -> Target:
    """Read one target; `classes` names its columns if it is an indicator."""
    names = None if classes is None else class_names(classes, paths)
    target = read_form(y, what, names, paths)
    return _name_columns(target, what, names) if need_names or names is not None else target


def _name_columns(target: Target, what: str, names: list[Label] | None) -> Target:
    if target.named:
        return target
    width = len(target.rows.names)
    if names is None:
        raise ValueError(
            f"{what} is a matrix whose {width:,} columns have no names. Pass classes= "
            "(a binarizer's classes_, say), or use a DataFrame with the labels as its columns."
        )
    if len(names) != width:
        raise ValueError(
            f"{what} has {width:,} columns, but there are {len(names):,} names for them. "
            "Pass classes= with one name for each column."
        )
    return target.with_names(names)


def _check_printed_steps(true: Target, pred: Target) -> None:
    """An estimator that casts its target to strings predicts "None" for padding, "1.0" for 1."""
    true_paths, paths = (list(filter(None, side.rows.names)) for side in (true, pred))
    suspects = {path[-1] for path in paths} & {"None", "nan", "<NA>"}
    if suspects and suspects.isdisjoint(itertools.chain(*true_paths)):
        raise ValueError(
            f"y_pred has paths that end in the text {listed(suspects)}, which y_true never has: "
            'padding was turned into a string. Pad the training paths with "" instead.'
        )
    true_tops, tops = ({path[0] for path in own} for own in (true_paths, paths))
    if tops.isdisjoint(true_tops) and any(f"{top}.0" in tops for top in true_tops):
        raise ValueError(
            f"y_pred has the steps {listed(sorted(tops), 2)} where y_true has whole numbers: "
            "floats were turned into strings. Train on integers or strings."
        )
