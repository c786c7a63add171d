"""Evaluation a batch at a time.

The result must be that of `evaluate` on all the samples, however they were split. A measure that is
*summable* keeps only its sums. For any other, the samples themselves are kept and scored in the
end. Users store accumulators, so a measure keeps the number and the order of its sums.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from sklearn_hier._docstrings import documented
from sklearn_hier._stored import with_old_defaults
from sklearn_hier._targets._batch import Batch, joined
from sklearn_hier._targets._forms import Layout
from sklearn_hier._targets._prepared import Outside
from sklearn_hier._utils import limits
from sklearn_hier.evaluation._evaluate import (
    Scores,
    chosen,
    data_settings,
    given_outputs,
    misleading_defaults,
    signature,
    truth_sizes,
)
from sklearn_hier.evaluation._evaluator import Evaluator, Prepared, measures_or_metrics
from sklearn_hier.evaluation.tally import Sums

_ENTRIES_A_BATCH = 200  # about what the objects around a batch's arrays weigh


class Totals(NamedTuple):
    """All that is known of the samples scored so far."""

    sums: Mapping[str, Sums]
    kept: Sequence[Batch] = ()  # for the measures whose statistics cannot be summed
    label_sets: bool = False  # so `any_correct` is no default
    weighted: bool = False
    known: bool = False
    n_empty_truth: int = 0
    ancestors_ranked: bool = False  # so `map` and `gmap` are no defaults
    filtered: bool = False
    outside: Outside = Outside(Counter(), True, True)  # as for the totals that version 2 stored

    def merged(self, other: Totals) -> Totals:
        both = self.sums.keys() & other.sums.keys()
        sums = {name: self.sums[name].merged(other.sums[name]) for name in both}
        return Totals(
            {**self.sums, **other.sums, **sums},
            [*self.kept, *other.kept],
            self.label_sets or other.label_sets,
            self.weighted or other.weighted,
            self.known or other.known,
            self.n_empty_truth + other.n_empty_truth,
            self.ancestors_ranked or other.ancestors_ranked,
            self.filtered or other.filtered,
            self.outside.merged(other.outside),
        )


@with_old_defaults
@documented
class Accumulator:
    """What `evaluate` gives for all the samples, from batches in any sizes and any order.

    Most measures keep a few sums, and averages over classes three a class. Some, such as areas
    under curves and the exact Fmax, have statistics that cannot be summed, so their input is kept
    until `compute`.
    The truth keeps the form of the first batch, so a 1-D row after matrices is an error.
    Accumulators pickle, so workers can send theirs to be merged.

    Parameters
    ----------
    measures : list of str, optional
        Names from `get_scorer_names`, which may carry an average or parameters. By default, those
        that `evaluate` gives for the batches' kind of input. ``metrics=`` is another word for it.
    **params
        Each goes to the measures that take it, such as ``average`` or ``handle_unknown``.

    See Also
    --------
    evaluate : The same, in one call.

    Examples
    --------
    >>> from sklearn_hier import Accumulator, Hierarchy
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> epoch = Accumulator(["hierarchical_f1"], hierarchy=taxa, id2label=["cat", "dog", "oak"])
    >>> epoch.update([0], [1]).update([2], [2]).compute()
    {'hierarchical_f1': 0.75}
    """

    @measures_or_metrics()
    def __init__(
        self,
        measures: Iterable[str] | str | None = None,
        *,
        suite: str | None = None,
        hierarchy: Any = None,
        classes: Any = None,
        id2label: Any = None,
        **params: Any,
    ) -> None:
        self._params = params | {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
        self._by_default, self._suite = measures is None, suite
        # Until the first batch shows what is given, assume what takes the most parameters.
        outputs = ["y_pred", "y_score"]
        if suite is not None:  # of a suite's figures, only those of labels can move labels up
            moves_labels = params.get("depth") is not None or params.get("coarse_truth")
            are_labels = moves_labels and "threshold" not in params
            outputs = ["y_pred"] if are_labels else ["y_score"]
        self._evaluator = Evaluator(chosen(measures, suite, outputs, self._params), self._params)
        self._evaluator.check_known()
        self.reset()

    def reset(self) -> Self:
        """Forget all samples.

        Returns
        -------
        Accumulator
            This one.
        """
        self._totals, self._n_given = Totals({}, outside=Outside(Counter(), False, False)), 0
        self._waiting: list[Batch] = []
        self._given: list[str] = []  # the keys of each batch's outputs
        self._layouts: Sequence[Layout] = []  # of the truth, each once
        self._room = 0  # so the first batch is scored at once, and shows any mistake in the set-up
        return self

    @documented
    def update(
        self,
        y_true: Any,
        y_pred: Any = None,
        *,
        y_score: Any = None,
        sample_weight: Any = None,
        known: Any = None,
        filter_pairs: Any = None,
    ) -> Self:
        """Add a batch, which is read and copied now. Small batches wait to be scored together.

        The rows of `filter_pairs` are those of this batch.

        Returns
        -------
        Accumulator
            This one.
        """
        outputs, evaluator = given_outputs(y_pred, y_score, known), self._evaluator
        if self._by_default and not self._n_given:
            evaluator = Evaluator(chosen(None, self._suite, outputs, self._params), self._params)
        if self._by_default:
            self._check_alike(list(outputs))
        levels = next((layout.levels for layout in self._layouts if layout.levels), None)
        pairs = {"filter_pairs": [filter_pairs]}
        batch = evaluator.read(y_true, outputs | pairs, sample_weight, levels=levels)
        batch = batch.detached(self._n_given)
        given = list(outputs) if self._by_default else sorted(batch.outputs)
        self._check_alike(given)
        # Checked now, so that an unknown label fails the call that brought it and not a later one.
        evaluator.check_known(batch)
        self._layouts = self._with_layouts([batch.layout] if batch.layout else [])
        self._evaluator, self._given = evaluator, given
        if filter_pairs is not None:
            self._totals = self._totals._replace(filtered=True)
        if len(batch.positions):
            self._room -= batch.entries + _ENTRIES_A_BATCH
            if self._room < 0:
                self._score_waiting(batch)
            else:
                self._waiting.append(batch)
        self._n_given += batch.n_given
        return self

    def _check_alike(self, given: list[str]) -> None:
        if self._n_given and given != self._given:
            names = dict.fromkeys(key.replace("answers", "y_pred") for key in self._given)
            raise ValueError(f"Every batch must have {' and '.join(names)}, only.")

    def _with_layouts(self, others: Sequence[Layout]) -> list[Layout]:
        added = [layout for layout in others if layout not in self._layouts]
        for earlier, layout in itertools.product(self._layouts, added):
            earlier.check_mixes_with(layout)
        return [*self._layouts, *added]

    def _score_waiting(self, *more: Batch) -> None:
        batches = [*self._waiting, *more]
        if not batches:
            return
        batch, requests = joined(batches), self._evaluator.requests
        prepared = Prepared.of_batch(batch, self._evaluator.reader.hierarchy)
        sums, still_needed = {}, set()
        for name, request in requests.items():
            # Sums take the same room however many samples there are. For any other measure the
            # batch itself is kept, with only the outputs that are needed.
            if request.call(request.measure.summable):
                sums[name] = request.run(prepared.systems[0]).sums(batch.weights)
            else:
                still_needed |= {request.output, *request.measure.takes.also}
        outputs = {key: systems for key, systems in batch.outputs.items() if key in still_needed}
        kept = [batch._replace(outputs=outputs)] if outputs else []
        left_out = misleading_defaults(self._evaluator, prepared) if self._by_default else set()
        totals = Totals(
            sums,
            kept,
            label_sets="any_correct" in left_out,
            weighted=batch.weights is not None,
            known="known" in batch.outputs,
            n_empty_truth=int((truth_sizes(prepared) == 0).sum()),
            ancestors_ranked="map" in left_out,
            outside=prepared.outside(),
        )
        self._totals = self._totals.merged(totals)
        self._waiting, self._room = [], limits.BLOCK_ENTRIES

    def merge(self, other: Accumulator) -> Self:
        """Add the samples of another accumulator.

        Parameters
        ----------
        other : Accumulator
            With the same measures, hierarchy and parameters. It keeps its samples.

        Returns
        -------
        Accumulator
            This one.
        """
        mine, theirs = self._evaluator, other._evaluator
        if self._by_default and other._by_default and not (self._n_given and other._n_given):
            # An empty one has not chosen its measures yet, so it takes the other's.
            mine = theirs = mine if self._n_given else theirs
        setups = []
        for each, evaluator in (self, mine), (other, theirs):
            # The fingerprint tells hierarchies apart, and a stored one may not know its edition.
            settings = each._evaluator.settings() | {"edition": None}
            setups.append(f"{', '.join(sorted(evaluator.requests))} ({signature(settings)})")
        if setups[0] != setups[1]:
            raise ValueError(f"These accumulators cannot merge: {setups[0]}, and {setups[1]}.")
        if other._n_given:
            self._check_alike(other._given)
            self._layouts = self._with_layouts(other._layouts)
            self._given = other._given
        other._score_waiting()
        self._evaluator, self._totals = mine, self._totals.merged(other._totals)
        self._n_given += other._n_given
        return self

    def compute(self) -> Scores:
        """Score all samples so far. More can be added afterwards.

        Returns
        -------
        dict
            From each measure's name to its score, with a ``signature``, as `evaluate` gives.
        """
        self._score_waiting()
        totals = self._totals
        sums, kept = totals.sums, totals.kept
        if not sums and not kept:
            raise ValueError("There are no samples to score yet. Call update with labelled ones.")
        evaluator, scores = self._evaluator, {}
        evaluator.check_some_are_known(totals.outside)
        whole = Prepared.of_batch(joined(kept), evaluator.reader.hierarchy) if kept else None
        for name, request in evaluator.requests.items():
            # A stored accumulator can hold the sums of a measure that now needs all the samples.
            if name in sums and (whole is None or request.call(request.measure.summable)):
                scores[name] = sums[name].value()
            elif whole is not None:
                scores[name] = request.run(whole.systems[0]).value(whole.weights)
        if totals.label_sets:
            scores.pop("any_correct", None)
        if totals.ancestors_ranked:
            del scores["map"], scores["gmap"]
        facts = data_settings(totals.weighted, totals.known, totals.filtered)
        signed = signature(evaluator.settings() | facts)
        return Scores.signed(scores, signed, totals.n_empty_truth, totals.outside.counts.copy())

    def __getstate__(self) -> dict[str, Any]:
        self._score_waiting()
        return vars(self) | {"_waiting": []}

    def __repr__(self) -> str:
        return f"Accumulator({list(self._evaluator.requests)}, {self._n_given:,} samples)"
