"""Each field's table of results. docs/fields.md gives the conventions, and their sources."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sklearn_hier._arrays import in_rows, keep_entries, row_lengths
from sklearn_hier._targets import LabelSets, Paired, ScoredColumns
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier._targets._scores import label_sets
from sklearn_hier.evaluation import NODES, Entry, Measure, Takes, parse_name, suite
from sklearn_hier.evaluation.tally import Tally, sum_tally
from sklearn_hier.metrics import cafa as official
from sklearn_hier.metrics._reduce import Averages, NodeSets
from sklearn_hier.metrics.bioasq import FIGURES as FLAT_FIGURES
from sklearn_hier.metrics.bioasq import bioasq_flat_scores
from sklearn_hier.metrics.constrained import constrained_sets
from sklearn_hier.metrics.distance import GAPS, accuracy, heights_are_fixed, severity
from sklearn_hier.metrics.distance_at_k import BEST_GAPS
from sklearn_hier.metrics.hemkit import FIGURES as HEMKIT_FIGURES
from sklearn_hier.metrics.hemkit import hemkit_scores

Entries = dict[str, Entry]
Outputs = Collection[str]
Params = Mapping[str, Any]
_CODING_CUTS = (5, 8, 15)


def _named(name: str, **fixed: Any) -> Entry:
    measure, params = parse_name(name)
    quiet = {"zero_division": 0} if "zero_division" in measure.parameters else {}
    return Entry(measure, params | quiet | fixed)


def _f1(sets: Takes, average: str, formula: Any = Averages.f1) -> Entry:
    takes = sets.then(Averages).then(formula)
    return Entry(Measure("f1", takes), {"average": average, "zero_division": 0})


def _with_step(entry: Entry, place: int, step: Any, **changes: Any) -> Entry:
    takes = entry.measure.takes.inserted(place, step, **changes)
    return entry._replace(measure=replace(entry.measure, takes=takes))


def _above(system: Paired, *, threshold: float | None) -> Paired:
    """The labels that score above the threshold."""
    if threshold is None:
        system.output.check_probabilities("Without a threshold, labels above 0.5 are predicted")
    least = np.nextafter(0.5 if threshold is None else threshold, np.inf)
    return Paired(system.truth, system.place, label_sets(system.output, least))


def _of_labels(outputs: Outputs, **entries: Entry) -> Entries:
    """Measures of predicted labels, which are cut from the scores unless they are given."""
    if "y_pred" in outputs:
        return entries
    return {key: _with_step(x, 0, _above, output="y_score") for key, x in entries.items()}


def _areas() -> Entries:
    return {f"{average}_auc": _named(f"roc_auc_{average}") for average in ("micro", "macro")}


def _every_label(system: Paired) -> NodeSets:
    """The sets as given, over all labels that the truth or this system names."""
    data, batch = labels_as_given(system, depth=None, handle_unknown="error"), system.truth.batch
    sides = [batch.true, *(systems[system.place] for systems in batch.outputs.values())]
    names = [x for x in dict.fromkeys(itertools.chain(*(x.names for x in sides))) if x is not None]
    spelt = (x if code < 0 else data.names[code] for x, code in zip(names, data.find(names)))
    return NodeSets.chosen(lambda: [(data.true, data.pred)], data, list(dict.fromkeys(spelt)))


@suite
def caml(outputs: Outputs, params: Params) -> Entries:
    every_code = Takes("y_pred", (_every_label,))
    micro, macro = _f1(every_code, "micro"), _f1(every_code, "macro", Averages.f1_of_means)
    best = {f"precision@{k}": _named(f"precision@{k}", empty_truth="count") for k in _CODING_CUTS}
    return _of_labels(outputs, micro_f1=micro, macro_f1=macro) | _areas() | best


def _true_codes_only(data: Any) -> LabelSets | ScoredColumns:
    """Labels or scores, without the codes that no sample has."""
    occurs = np.bincount(data.true.indices, minlength=data.true.shape[1]) > 0
    if isinstance(data, ScoredColumns):
        kept = np.flatnonzero(occurs[data.codes])
        return data._replace(table=data.table.columns(kept), codes=data.codes[kept])
    pred = in_rows(data.pred, row_lengths(data.true) > 0)
    return data._replace(pred=keep_entries(pred, occurs[pred.indices]))


@suite
def mimic(outputs: Outputs, params: Params) -> Entries:
    def filtered(name: str) -> Entry:
        entry = _named(name)
        skip = {"empty_truth": "skip"} if "empty_truth" in entry.measure.parameters else {}
        whole = replace(entry.measure, summable=lambda: False)
        return _with_step(Entry(whole, {**entry.fixed, **skip}), 1, _true_codes_only)

    ranked = [*(f"precision@{k}" for k in _CODING_CUTS), "r_precision", "map"]
    return (
        _of_labels(outputs, micro_f1=filtered("flat_f1_micro"), macro_f1=filtered("flat_f1_macro"))
        | _areas()
        | {name: filtered(name) for name in ranked}
        | _of_labels(outputs, exact_match=filtered("exact_match"))
    )


def _every_node(constrained: bool, data: LabelSets) -> NodeSets:
    sets = constrained_sets(data, labels=list(data.names[1:]))
    if constrained:
        return sets
    return NodeSets(lambda: (block[1:] for block in sets.blocks()), sets.names, fixed=True)


_EVERY_NODE = {"": partial(_every_node, False), "c_": partial(_every_node, True)}


@suite
def htc(outputs: Outputs, params: Params) -> Entries:
    entries = {
        f"{prefix}{average}_f1": _f1(NODES.then(step), average)
        for prefix, step in _EVERY_NODE.items()
        for average in ("micro", "macro")
    }
    return _of_labels(outputs, **entries)


@suite
def xmc(outputs: Outputs, params: Params) -> Entries:
    rule = {} if "empty_truth" in params else {"empty_truth": "count"}
    families: dict[str, Params] = {"precision": rule, "ndcg": rule}
    if params.get("train_counts") is not None or params.get("n_train") is not None:
        families["psp"] = {}
    return {
        f"{name}@{k}": _named(f"{name}@{k}", **fixed)
        for name, fixed in families.items()
        for k in (1, 3, 5)
    }


@suite
def mistakes(outputs: Outputs, params: Params) -> Entries:
    first, cut = (GAPS, {}) if len(outputs) > 1 else (BEST_GAPS, {"k": 1})
    return {
        name: Entry(Measure(name, first.then(formula), summable=heights_are_fixed), cut)
        for name, formula in (("accuracy", accuracy), ("mistake_severity", severity))
    } | {f"distance@{k}": _named(f"neg_distance@{k}") for k in (1, 5, 20)}


def _count(field: str, curves: Mapping[bool, Any]) -> Tally:
    return sum_tally(getattr(curves[False], field))


@suite
def cafa(outputs: Outputs, params: Params) -> Entries:
    def entry(formula: Any, is_score: bool) -> Entry:
        return Entry(Measure("cafa", official.CURVES.then(formula), False, _on_grid), {}, is_score)

    kinds = [False] if params.get("node_weights") is None else [False, True]
    parts = itertools.product(kinds, ("fmax", "smin"), ("", "_threshold", "_coverage"))
    return {
        name + "_weighted" * weighted + part: entry(
            partial(official.optimum, name, part, weighted), not part
        )
        for weighted, name, part in parts
    } | {f"n_{x}": entry(partial(_count, x), False) for x in ("targets", "nothing_left")}


def _on_grid(*, thresholds: np.ndarray | None) -> bool:
    return thresholds is None or thresholds[0] > 0


@suite
def bioasq(outputs: Outputs, params: Params) -> Entries:
    hierarchy = params.get("hierarchy")
    groups: list[tuple[Any, Any, Params]] = [(bioasq_flat_scores, FLAT_FIGURES, {})]
    if hierarchy is not None and not getattr(hierarchy, "fused", None):
        groups.append((hemkit_scores, HEMKIT_FIGURES, {"per_sample": False}))
    return {
        key: Entry(
            Measure(key, vars(function)["declaration"].takes.then(partial(_item, key))), fixed
        )
        for function, keys, fixed in groups
        for key in keys
    }


def _item(key: str, figures: Mapping[str, Tally]) -> Tally:
    return figures[key]
