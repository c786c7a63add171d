"""Each field's table of results. docs/fields.md gives the conventions, and their sources."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sklearn_hier._labels import Label
from sklearn_hier._targets import LabelSets, Paired, ScoredColumns
from sklearn_hier._targets._prepared import labels_as_given, mark_chosen
from sklearn_hier._targets._scores import label_sets_above
from sklearn_hier._utils.arrays import in_rows, keep_entries, row_lengths
from sklearn_hier.evaluation import CHOSEN_LABELS, NODES, Entry, Measure, Takes, parse_name, suite
from sklearn_hier.evaluation.tally import Tally, sum_tally
from sklearn_hier.metrics import curves as official
from sklearn_hier.metrics._hits import STANDING, Standing
from sklearn_hier.metrics._reduce import Averages, NodeSets, counted_mean
from sklearn_hier.metrics.bioasq import FIGURES as FLAT_FIGURES
from sklearn_hier.metrics.bioasq import bioasq_flat_scores
from sklearn_hier.metrics.distance import BEST_GAPS, GAPS, accuracy, heights_are_fixed, severity
from sklearn_hier.metrics.flat import given_sets
from sklearn_hier.metrics.hemkit import FIGURES as HEMKIT_FIGURES
from sklearn_hier.metrics.hemkit import hemkit_scores
from sklearn_hier.metrics.hierarchical import constrained_sets
from sklearn_hier.metrics.top_k import K

SuiteEntries = dict[str, Entry]
Outputs = Collection[str]
Params = Mapping[str, Any]
_CODING_CUTS = (5, 8, 15)


def _entry_of(name: str, **fixed: Any) -> Entry:
    """A declared measure as a suite's entry. There 0 over 0 is 0, without a warning."""
    measure, params = parse_name(name)
    quiet = {"zero_division": 0} if "zero_division" in measure.parameters else {}
    return Entry(measure, params | quiet | fixed)


def _f1_entry(sets: Takes, average: str, formula: Any = Averages.f1) -> Entry:
    takes = sets.then(Averages).then(formula)
    return Entry(Measure("f1", takes), {"average": average, "zero_division": 0})


def _with_step(entry: Entry, place: int, step: Any, **changes: Any) -> Entry:
    takes = entry.measure.takes.inserted(place, step, **changes)
    return entry._replace(measure=replace(entry.measure, takes=takes))


def _labels_above_threshold(system: Paired, *, threshold: float | None) -> Paired:
    """The labels that score above the threshold."""
    if threshold is None:
        system.output.check_probabilities("Without a threshold, labels above 0.5 are predicted")
    labels = label_sets_above(system.output, 0.5 if threshold is None else threshold)
    return Paired(system.truth, system.place, labels)


def _with_labels_from_scores(outputs: Outputs, **entries: Entry) -> SuiteEntries:
    """Measures of predicted labels, which are cut from the scores unless they are given."""
    if "y_pred" in outputs:
        return entries
    return {
        key: _with_step(entry, 0, _labels_above_threshold, output="y_score")
        for key, entry in entries.items()
    }


def _roc_auc_entries() -> SuiteEntries:
    return {f"{average}_auc": _entry_of(f"roc_auc_{average}") for average in ("micro", "macro")}


def _every_label(
    system: Paired, *, labels: list[Label] | None, classes: Any, handle_unknown: str
) -> NodeSets:
    """The sets as given, over `labels`, or all that the truth, this system or `classes` names."""
    data = labels_as_given(system, depth=None, handle_unknown=handle_unknown)
    batch = system.truth.batch
    if labels is None:
        sides = [batch.true, *(systems[system.place] for systems in batch.outputs.values())]
        named = itertools.chain(*(side.names for side in sides), classes or ())
        names = [name for name in dict.fromkeys(named) if name is not None]
        # Several spellings of one label share a column, and count once.
        columns = data.find(names)
        spelt = (
            data.names[column] if column >= 0 else name for name, column in zip(names, columns)
        )
        labels = list(dict.fromkeys(spelt))
    return given_sets(mark_chosen(data, labels=labels))


def _precision_among_codes(standing: Standing, *, k: int) -> Tally:
    """Precision at k, divided by the number of codes if there are fewer than k."""
    hits, n_places = standing.hits(), np.clip(standing.data.n_labels, 1, k)
    return counted_mean(hits.gained(k) / n_places, hits.n_true, "count")


@suite
def caml(outputs: Outputs, params: Params) -> SuiteEntries:
    # Mullenbach et al. (2018) average over every code, even those that no test sample has, and
    # their macro-F1 is the F1 of macro precision and macro recall.
    every_code = Takes("y_pred", (_every_label,))
    micro, macro = (
        _f1_entry(every_code, "micro"),
        _f1_entry(every_code, "macro", Averages.f1_of_means),
    )
    of_labels = _with_labels_from_scores(outputs, micro_f1=micro, macro_f1=macro)
    if "y_score" not in outputs:
        return of_labels
    precision = Measure(
        "precision", STANDING.then(_precision_among_codes, k=K), summable=_never_summable
    )
    best = {f"precision@{k}": Entry(precision, {"k": k}) for k in _CODING_CUTS}
    return of_labels | _roc_auc_entries() | best


def _never_summable() -> bool:
    """For statistics that depend on which codes all the samples have."""
    return False


def _true_codes_only(data: Any) -> LabelSets | ScoredColumns:
    """Labels or scores, without the codes that no sample has.

    Edin et al. (2023) leave those out, since each would add a 0 to a macro average whatever the
    model does.
    """
    occurs = np.bincount(data.true.indices, minlength=data.true.shape[1]) > 0
    if isinstance(data, ScoredColumns):
        kept = np.flatnonzero(occurs[data.codes])
        return data._replace(table=data.table.columns(kept), codes=data.codes[kept])
    pred = in_rows(data.pred, row_lengths(data.true) > 0)
    return data._replace(pred=keep_entries(pred, occurs[pred.indices]))


def _sets_of_true_codes(data: LabelSets) -> NodeSets:
    return NodeSets(lambda: [(data.true, data.pred)], data.names)


_TRUE_CODES = CHOSEN_LABELS.then(_sets_of_true_codes)


@suite
def mimic(outputs: Outputs, params: Params) -> SuiteEntries:
    def filtered(entry: Entry) -> Entry:
        """Its first two steps prepare the data, and choose `labels`."""
        skip = {"empty_truth": "skip"} if "empty_truth" in entry.measure.parameters else {}
        whole = replace(entry.measure, summable=_never_summable)
        return _with_step(Entry(whole, {**entry.fixed, **skip}), 2, _true_codes_only)

    micro, macro = (
        filtered(_f1_entry(_TRUE_CODES, "micro")),
        filtered(_f1_entry(_TRUE_CODES, "macro")),
    )
    entries = _with_labels_from_scores(outputs, micro_f1=micro, macro_f1=macro)
    if "y_score" in outputs:
        ranked = [*(f"precision@{k}" for k in _CODING_CUTS), "r_precision", "map"]
        entries |= _roc_auc_entries() | {name: filtered(_entry_of(name)) for name in ranked}
    return entries | _with_labels_from_scores(
        outputs, exact_match=filtered(_entry_of("exact_match"))
    )


def _every_node(
    constrained: bool, data: LabelSets, *, labels: list[Label] | None, depth: int | None
) -> NodeSets:
    """The sets over all classes but the root, or over those down to `depth`, occurring or not."""
    if labels is None and depth is None:
        labels = list(data.names[1:])
    elif labels is None:
        graph = data.hierarchy.graph
        reachable = graph.ancestors()[np.flatnonzero(graph.depth <= depth)].indices
        labels = list(data.hierarchy.named(np.unique(reachable)))
    sets = constrained_sets(mark_chosen(data, labels=labels))
    if constrained:
        return sets
    # Without the hits that lead each block, the overlap is simply what the two sides share.
    return NodeSets(lambda: (block[1:] for block in sets.blocks()), sets.names, True, sets.invented)


_EVERY_NODE = {"": partial(_every_node, False), "c_": partial(_every_node, True)}


@suite
def htc(outputs: Outputs, params: Params) -> SuiteEntries:
    entries = {
        f"{prefix}{average}_f1": _f1_entry(NODES.then(step), average)
        for prefix, step in _EVERY_NODE.items()
        for average in ("micro", "macro")
    }
    return _with_labels_from_scores(outputs, **entries)


@suite
def xmc(outputs: Outputs, params: Params) -> SuiteEntries:
    # As in napkinXC, a sample without a true label scores 0, and is not skipped.
    rule = {} if "empty_truth" in params else {"empty_truth": "count"}
    families: dict[str, Params] = {"precision": rule, "ndcg": rule}
    if params.get("train_counts") is not None or params.get("n_train") is not None:
        families |= {"psp": {}, "psndcg": {}}
    return {
        f"{name}@{k}": _entry_of(f"{name}@{k}", **fixed)
        for name, fixed in families.items()
        for k in (1, 3, 5)
    }


@suite
def mistakes(outputs: Outputs, params: Params) -> SuiteEntries:
    # The prediction is y_pred if that is given beside the scores, and else the best-scored class.
    gaps, fixed = (GAPS, {}) if len(outputs) > 1 else (BEST_GAPS, {"k": 1})
    entries = {}
    for name, formula in (("accuracy", accuracy), ("mistake_severity", severity)):
        is_loss = formula is severity
        entries[name] = Entry(Measure(name, gaps.then(formula), is_loss, heights_are_fixed), fixed)
    for k in (1, 5, 20):
        entries[f"distance@{k}"] = _entry_of(f"neg_distance@{k}")
    return entries


def _count(field: str, curves: Mapping[bool, Any]) -> Tally:
    return sum_tally(getattr(curves[False], field))


@suite
def cafa(outputs: Outputs, params: Params) -> SuiteEntries:
    def entry(formula: Any, is_score: bool, is_loss: bool = False) -> Entry:
        return Entry(
            Measure("cafa", official.CURVES.then(formula), is_loss, _on_grid), {}, is_score
        )

    weightings = {"": False}
    if params.get("node_weights") is not None:
        weightings["_weighted"] = True
    entries, optima = {}, ("fmax", "smin", "fmax_micro")
    for suffix, weighted in weightings.items():
        for name, part in itertools.product(optima, ("", "_threshold", "_coverage")):
            formula = partial(official.optimum, name, part, weighted)
            entries[name + suffix + part] = entry(formula, part == "", is_loss=name == "smin")
    for field in ("targets", "nothing_left"):
        entries[f"n_{field}"] = entry(partial(_count, field), is_score=False)
    return entries


def _on_grid(*, thresholds: np.ndarray | None) -> bool:
    return thresholds is None or thresholds[0] > 0


@suite
def bioasq(outputs: Outputs, params: Params) -> SuiteEntries:
    hierarchy = params.get("hierarchy")
    entries = _figures_of(bioasq_flat_scores, FLAT_FIGURES)
    if hierarchy is not None and not getattr(hierarchy, "fused", None):
        entries |= _figures_of(hemkit_scores, HEMKIT_FIGURES, per_sample=False)
    return entries


def _figures_of(function: Any, keys: Collection[str], **fixed: Any) -> SuiteEntries:
    """An entry for each key of a public function that returns a dict of figures."""
    takes = function.declaration.takes
    return {key: Entry(Measure(key, takes.then(partial(_item, key))), fixed) for key in keys}


def _item(key: str, figures: Mapping[str, Tally]) -> Tally:
    return figures[key]
