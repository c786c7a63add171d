"""The parameters that several public names share: one default, one check and one text each."""

from __future__ import annotations

import inspect
import numbers
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import Label, check_choice, factorize, is_missing, listed
from sklearn_hier._utils.arrays import as_list, unwrap

REQUIRED: Any = inspect.Parameter.empty
#: The default `zero_division` without its warning, for reports, whose users cannot pass another.
QUIET = "quiet"
Check = Callable[[str, Any], Any]  # from a name and a value to the value to use, or an error


class Parameter(NamedTuple):
    kind: str  # its type, as the docs give it
    text: str
    default: Any = None
    check: Check | None = None  # labels are checked where they are read
    affects_scores: bool = True  # so that a signature names it

    def checked(self, name: str, value: Any) -> Any:
        if self.check is None or value is self.default:
            return value
        return self.check(name, value)


def choice(choices: tuple[Any, ...], text: str) -> Parameter:
    """A parameter with a few values, of which the first is the default."""
    kind = "{" + ", ".join(map(repr, choices)).replace("'", '"') + "}"
    return Parameter(kind, text, choices[0], partial(check_choice, choices=choices))


def flag(text: str) -> Parameter:
    return choice((False, True), text)._replace(kind="bool")


def rule(wanted: str, holds: Callable[[Any], Any], kind: Any = numbers.Real) -> Check:
    """The check of a number, which may be None only if `kind` allows it."""

    def check(name: str, value: Any) -> Any:
        is_number = isinstance(value, kind) and not isinstance(value, bool)
        if not (is_number and (value is None or holds(value))):
            raise ValueError(f"{name} must be {wanted}; got {value!r}.")
        return value

    return check


positive_integer = rule("a positive integer", lambda x: x > 0, numbers.Integral)


def _depth(name: str, value: Any) -> Any:
    """The name of a level is checked against the hierarchy, once that is known."""
    return value if isinstance(value, str) and value else positive_integer(name, value)


def _zero_division(name: str, value: Any) -> Any:
    # NaN is the one number that differs from itself.
    allowed = "warn", QUIET, 0, 1
    if not (isinstance(value, str | numbers.Real) and (value != value or value in allowed)):
        raise ValueError(f'{name} must be "warn", 0, 1 or np.nan; got {value!r}.')
    return value


def _thresholds(name: str, value: Any) -> np.ndarray:
    values = np.asarray(value)
    is_list_of_numbers = values.ndim == 1 and values.dtype.kind in "iuf"
    if not is_list_of_numbers or not len(values) or np.isnan(values).any():
        raise ValueError(f"{name} must be a list of numbers; got {value!r:.60}.")
    return np.unique(values.astype(float))


def _node_weights(name: str, value: Any) -> dict[Label, float]:
    if not hasattr(value, "items"):
        raise ValueError(f"{name} must be a dict from label to number.")
    weights = {label: float(weight) for label, weight in value.items()}
    if bad := [label for label, weight in weights.items() if not 0 <= weight < np.inf]:
        raise ValueError(f"{name} must be finite and not negative, unlike those of {listed(bad)}.")
    return weights


def _train_counts(name: str, value: Any) -> dict[Label, float] | list[float]:
    if hasattr(value, "items"):
        return _node_weights(name, value)
    counts = np.squeeze(np.asarray(unwrap(value).values))
    if counts.ndim != 1 or counts.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be a dict from label to count, or a count for each column.")
    if not (np.isfinite(counts) & (counts >= 0)).all():
        _node_weights(name, dict(enumerate(counts)))  # which names those that are wrong
    return counts.astype(float).tolist()


class _Numbering(dict[Label, int]):
    """A copy that will not change, so what is derived from it can be kept."""

    def __init__(self, numbers: Any) -> None:
        super().__init__(numbers)
        self.derived: dict[str, Any] = {}


def _numbering(name: str, value: Any) -> Any:
    if not hasattr(value, "keys"):
        raise ValueError(f"{name} must be a dict from label to number; see io.read_numbering.")
    return _Numbering(value)


def check_weights(sample_weight: Any, n_samples: int, partly: bool = False) -> np.ndarray | None:
    """Sample weights as floats, or None. Only weights given `partly` may all be zero."""
    if sample_weight is None:
        return None
    weights = np.array(unwrap(sample_weight).values, dtype=float)
    if weights.shape != (n_samples,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but there are {n_samples:,} samples. "
            "Pass one weight for each."
        )
    if not np.isfinite(weights).all() or (weights < 0).any() or not (partly or weights.any()):
        raise ValueError("sample_weight must be finite, not negative, and not all zero.")
    return weights


def check_groups(groups: Any, n_samples: int) -> np.ndarray:
    """Each sample's group, numbered from 0 in order of appearance."""
    is_flat = getattr(groups, "ndim", 1) == 1 and not isinstance(groups, str)
    names, codes = factorize(as_list(groups) if is_flat else ())
    if len(codes) != n_samples or any(map(is_missing, names)):
        raise ValueError(
            f"groups must hold one value, not null, for each of {n_samples:,} samples."
        )
    return codes


_FORMS = "labels, label sets, indicators or paths"

PARAMETERS: dict[str, Parameter] = {
    "y_true": Parameter(
        _FORMS,
        "The truth, with an entry for each sample. A missing entry (None or NaN) is unlabelled "
        "and left out; an empty set is a sample without a label.",
    ),
    "y_pred": Parameter(_FORMS, "The predictions, in the order of the truth, in any form."),
    "y": Parameter(_FORMS, "The target, with an entry for each sample."),
    "y_score": Parameter(
        "array, sparse matrix or frame of shape (n_samples, n_classes)",
        "Probabilities, margins or any scores of which higher is likelier. Each sample's "
        "(label, score) pairs, or its dict of them, will do too. What they or a sparse row leave "
        "out is not retrieved.",
    ),
    "relevant": Parameter(
        "list of sets, or dict from query to set",
        "Each query's relevant items, or its dict from item to grade, where 1 or more is relevant.",
    ),
    "ranked": Parameter(
        "list of lists, or dict from query to list",
        "Each query's items, best first. (item, score) pairs go by falling score, and so does a "
        "dict from item to score, with ties by falling item as in trec_eval.",
    ),
    "X": Parameter("array-like of shape (n_samples, n_features)", "The samples."),
    "hierarchy": Parameter(
        "Hierarchy, graph, edges, dict or str",
        "The classes. A networkx graph, a list or frame of (parent, child) pairs, a dict of "
        'parents or of children, "icd10" and "icd10cm" are converted. "paths" reads each row as a '
        "path from the top, and builds the tree from the data. To a flat measure it only says how "
        "labels are written: as paths, or in several spellings, as ICD codes are.",
    ),
    "classes": Parameter(
        "list or dict",
        "The label of each column of an indicator or score matrix; a dict is a label2id or an "
        "id2label. By default a frame's own column names, or those of the truth.",
        affects_scores=False,
    ),
    "id2label": Parameter(
        "list or dict",
        "The label that each integer class id stands for, in labels and in column positions.",
    ),
    "sample_weight": Parameter(
        "array-like of shape (n_samples,)", "An integer weight equals that many copies of a sample."
    ),
    "groups": Parameter(
        "array-like of shape (n_samples,)",
        "Samples that belong together, such as one patient's notes, have the same value here.",
    ),
    "params": Parameter(
        "dict",
        "For the estimator's ``fit``, such as ``eval_set``, whose targets are written like ``y``. "
        "With metadata routing, the estimator must ask for them.",
    ),
    "handle_unknown": choice(
        ("error", "penalize", "isolate", "ignore", "prefix"),
        'What becomes of a label outside the hierarchy. With "penalize", a predicted one is as '
        'wrong as a class can be, and a true one is still an error. With "isolate" it becomes a '
        'top-level class, with "ignore" it is dropped, and with "prefix" it goes under its '
        "longest known prefix.",
    ),
    "coarse_truth": flag(
        "The truth may stop early. A predicted label under a most specific true label is cut "
        "back to it, so that detail is neither rewarded nor punished."
    ),
    "depth": Parameter(
        "int or str",
        "Replace each label by its ancestors at this depth, or at the level of this name; a label "
        "that has none there stays. The top-level classes have depth 1.",
        check=_depth,
    ),
    "include_root": flag("Count the root, which all non-empty sets share."),
    "labels": Parameter("list", "Score only these classes, in this order."),
    "selection": Parameter("dict", "``labels=[...]`` scores only these classes."),
    "exclude": Parameter("list", "Classes to leave out, such as the Gene Ontology's top terms."),
    "average": choice(
        ("micro", "samples", "macro", "weighted", None),
        "As in scikit-learn. The last three run over the classes that occur; None gives a value "
        "for each, in sorted label order.",
    ),
    "beta": Parameter(
        "float",
        "The weight of recall in F.",
        REQUIRED,
        rule("a number, 0 or more", lambda x: x >= 0),
    ),
    "zero_division": Parameter(
        '{"warn", 0, 1, np.nan}',
        "The score of an empty denominator. NaN leaves it out of the mean.",
        "warn",
        _zero_division,
    ),
    "n_jobs": Parameter(
        "int",
        "The number of threads; -1 uses every core.",
        check=rule("None, a number of threads, or -1", bool, numbers.Integral),
        affects_scores=False,
    ),
    "numbering": Parameter(
        "dict",
        "A distinct positive integer for every class. Integer labels are their own numbers.",
        check=_numbering,
    ),
    "max_distance": Parameter(
        "int or None",
        "How far up HEMKit looks; BioASQ uses 4. None is unlimited.",
        4,
        rule("a positive integer, or None", lambda x: x > 0, numbers.Integral | None),
    ),
    "suite": choice(
        (None, "caml", "mimic", "htc", "xmc", "mistakes", "cafa", "bioasq"),
        "One field's table of results, under that field's conventions, in place of the measures. "
        "Its losses are not negated.",
    ),
    "known": Parameter(
        _FORMS,
        "What was already known of each sample. For Fmax and Smin, these labels and their "
        "ancestors are removed from both sides.",
    ),
    "filter_pairs": Parameter(
        "list of (row, label)",
        "Scores to remove before anything is ranked, as the LF- data sets of extreme "
        "classification ask. Rows count from 0.",
    ),
    "norm": choice(
        ("cafa", "pred", "gt"),
        'Precision is a mean over the samples with a prediction, and the rest over all. "pred" '
        'divides all sums by the former number, and "gt" by the latter.',
    ),
    "no_orphans": flag("Leave the parentless terms out of the unweighted figures."),
    "threshold": Parameter(
        "float",
        "Predict the labels that score above this; by default, probabilities above 0.5.",
        check=rule("a number", np.isfinite),
    ),
    "empty_truth": choice(
        ("skip", "count"), "A sample without a true label is left out, or counts in the mean."
    ),
    "train_counts": Parameter(
        "dict or array-like",
        "How many training samples have each label; 0 for one that a dict lacks. A list follows "
        "`classes`, or else is for the labels 0, 1, 2, ...",
        REQUIRED,
        _train_counts,
    ),
    "n_train": Parameter("int", "The number of training samples.", REQUIRED, positive_integer),
    "A": Parameter(
        "float",
        "How fast a label's weight falls with its count.",
        0.55,
        rule("above 0", lambda x: x > 0),
    ),
    "B": Parameter("float", "What is added to each count.", 1.5, rule("above 0", lambda x: x > 0)),
    "heights": Parameter(
        "dict",
        "The cost of each common ancestor, with None for an added root. By default it is the "
        "longest path down to a leaf.",
        check=_node_weights,
    ),
    "denominator_k": Parameter(
        "int", "The k of `denominator`, if it is not the cut.", check=positive_integer
    ),
    "propagate": choice(
        ("max", "sum", "fill", None),
        "A node's score is the maximum, or the sum, over itself and its descendants. The sum suits "
        'the probabilities of classes that exclude each other. With "fill" a node keeps a score '
        "of its own, and any other takes its children's greatest; with None it has only its own.",
    ),
    "thresholds": Parameter(
        "array-like",
        "The thresholds to try. By default the result is exact, over all distinct scores.",
        check=_thresholds,
    ),
    "node_weights": Parameter(
        "dict",
        "The weight of each class, usually from `information_accretion`. By default all are 1.",
        check=_node_weights,
    ),
    "k": Parameter("int", "Cut each list after this many distinct items.", None, positive_integer),
    "denominator": choice(
        ("relevant", "k", "min"),
        "What average precision is divided by: the number of relevant items, `k`, or the lesser.",
    ),
    "epsilon": Parameter(
        "float",
        "Keeps a geometric mean off zero.",
        1e-5,
        rule("a small positive number", lambda x: 0 < x < 1),
    ),
    "smoothing": choice(
        ("add", "floor"),
        "Add `epsilon` to each value, as BioASQ does, or raise values to it, as trec_eval does.",
    ),
    "response_method": choice(
        (None, "predict_proba", "decision_function"),
        "The estimator's method that gives scores; by default the first of these that it has.",
    ),
    "root": Parameter(
        '"auto", None or a label',
        'The root is left out of hierarchical scores. "auto" takes the one parentless node, and '
        "adds a nameless root above a forest. None always adds one, so that every class counts. "
        "A label names the root; any other parentless nodes become its children.",
    ),
    "cycles": choice(
        ("error", "merge"),
        '"merge" fuses each cycle into one class, which answers to all its members\' names.',
    ),
    "check_direction": choice(
        (True, False), "Refuse a hierarchy that seems upside down. Pass False if it is as meant."
    )._replace(kind="bool"),
    "label": Parameter("str, int or path", "A class, in any of its spellings."),
    "path": Parameter("str or path", 'The file, which may end in .gz; "-" is standard input.'),
    "lines": flag("There are no ids: documents go by position, and spaces part a line's labels."),
    "delimiter": Parameter("str", "Between cells. By default it is chosen once for the file."),
    "label_separator": Parameter("str", "Between several labels in one cell."),
    "header": Parameter(
        "bool", "Whether there is a header. By default, a first row that does not fit is one."
    ),
    "layout": Parameter(
        '{"rows", "long", "ranks", "scores", "pairs", "matrix"}', "By default it is recognised."
    ),
    "id_column": Parameter("str or list of str", "The column of ids, by name or number from 1."),
    "label_column": Parameter(
        "str or list of str", "The columns of labels. Those that are not named are passed over."
    ),
    "encoding": Parameter("str", "The encoding of a text file."),
    "ax": Parameter("matplotlib Axes", "Where to draw. By default, on a new figure."),
}


def checked(name: str, value: Any) -> Any:
    """A shared parameter's value, ready for use."""
    return PARAMETERS[name].checked(name, value)
