"""Which stage of a pipeline lost the answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, LabelRows, row_labels
from sklearn_hier._parameters import checked
from sklearn_hier._tables import UNKNOWN, Table, Tabular
from sklearn_hier._targets import tidied
from sklearn_hier._utils.arrays import in_rows, keep_entries, row_lengths
from sklearn_hier.decision import first_labels, negative_rows
from sklearn_hier.evaluation import Evaluator
from sklearn_hier.inspection._filter import filter_scores, unseen
from sklearn_hier.inspection._findings import counted
from sklearn_hier.inspection._stage_inputs import Pipeline, read_pipeline

_CHANGES = ("lost", "regained", "removed", "added")
_ROWS = (*_CHANGES, "errors", "share")


@dataclass(frozen=True, repr=False)
class StageAnalysis(Tabular):
    """The result of `stage_analysis`. What cannot be known is None.

    Attributes
    ----------
    stages : list of dict
        In order. Each has its ``name``; its ``kind``, "filter" or "labels"; its ``scores``; the
        true labels that it ``lost`` and ``regained``; the wrong ones that it ``removed`` and
        ``added``; the scores still ``reachable`` by choosing among what it hands on; the final
        ``errors`` charged to it, and their ``share``; and ``examples`` of the four changes.
    misses, false_alarms : int
        The true labels that the final answer lacks, and the wrong ones that it has.
    """

    stages: list[dict[str, Any]]
    misses: int
    false_alarms: int

    @property
    def ranking(self) -> list[str]:
        """The stages' names, by the falling number of final errors charged to them."""
        return [stage["name"] for stage in sorted(self.stages, key=lambda x: -x["errors"])]

    @property
    def findings(self) -> list[str]:
        """The stages most at fault, in words."""
        return [
            f"{x['name']} causes {x['share']:.0%} of the errors. It loses "
            f"{counted(x['lost'], 'true label')} and adds {counted(x['added'], 'wrong one')}; "
            f"after it, flat F1 can reach {x['reachable']['flat_f1']:.3f}."
            for x in sorted(self.stages, key=lambda x: -x["errors"])[:3]
            if x["errors"]
        ]

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("stages", "misses", "false_alarms", "ranking")}

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each stage."""
        return Table.of_records(
            "", [{key: x[key] for key in ("name", *_ROWS)} for x in self.stages]
        ).to_frame()

    def tables(self) -> list[Table]:
        def table(title: str, cells: Any) -> Table:
            records = [{"stage": x["name"], **cells(x)} for x in self.stages]
            return Table.of_records(title, records)

        return [
            table(
                "True labels lost and regained, wrong ones removed and added, and final errors",
                lambda x: {key: UNKNOWN if x[key] is None else x[key] for key in _ROWS},
            ),
            table("Scores after each stage", lambda x: x["scores"]),
            table("Best scores still reachable", lambda x: x["reachable"]),
            table(
                "Examples",
                lambda x: {key: ", ".join(map(str, ids)) for key, ids in x["examples"].items()},
            ),
        ]


@documented
def stage_analysis(
    y_true: Any,
    stages: Mapping[str, Any],
    *,
    hierarchy: Any = None,
    ids: Any = None,
    k: int | None = None,
    retrieval: bool = False,
    negative_label: Label = "other",
    n_examples: int = 3,
    classes: Any = None,
    id2label: Any = None,
    handle_unknown: str = "error",
) -> StageAnalysis:
    """Follow each true and each wrong label through the stages of a pipeline.

    Before the first stage every true label is within reach, so the losses less the gains add up
    to the final misses. Labels count as given; a hierarchy adds its measures to the scores.

    Parameters
    ----------
    stages : dict
        From each stage's name to what it hands on, in order: labels, ranked lists, scores, or a
        filter's True or False for each sample. If `y_true` is a dict by query, so is each stage.
    ids : list, optional
        The samples' names, for examples. By default, their positions.
    k : int, optional
        The final answer is the first `k` of the last stage's labels, and each stage is scored on
        its first `k`.
    retrieval : bool, default=False
        Add MAP and nDCG. They also come with `k`, with dicts by query, and with a stage that only
        changes the order.
    negative_label : label, default="other"
        What a sample that a filter drops is called, if the truth has this label.
    n_examples : int, default=3
        How many ids to give for each change.

    Returns
    -------
    StageAnalysis
        Print it, read ``stages``, ``ranking`` or ``findings``, or call ``to_dict()``.

    See Also
    --------
    error_analysis : Which decisions within the hierarchy cause the errors.

    Examples
    --------
    >>> from sklearn_hier import stage_analysis
    >>> stages = {"candidates": [{"a", "b", "x"}, {"c"}], "threshold": [{"a"}, set()]}
    >>> result = stage_analysis([{"a", "b"}, {"c", "d"}], stages)
    >>> [stage["lost"] for stage in result.stages], result.ranking
    ([1, 2], ['threshold', 'candidates'])
    """
    options = {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
    pipeline = read_pipeline(y_true, stages, ids, checked("k", k), retrieval, **options)
    return _Follower(pipeline, k, negative_label, handle_unknown).analysis(n_examples)


class _Follower:
    def __init__(self, pipeline: Pipeline, k: int | None, negative: Label, policy: str) -> None:
        self.pipeline, self.k, self.true = pipeline, k, pipeline.matrix(pipeline.true)
        self.negative = int(pipeline.code_in_truth(negative))
        names = ["flat_precision", "flat_recall", "flat_f1"]
        names += ["hierarchical_f1", "lca_f1"] * (pipeline.hierarchy is not None)
        offered = {"hierarchy": pipeline.hierarchy, "zero_division": 0, "handle_unknown": policy}
        self.full, self.flat = Evaluator(names, {}, offered), Evaluator(names[1:3], {}, offered)

    def _scores(self, evaluator: Evaluator, rows: LabelRows) -> dict[str, float]:
        true, rows = self.pipeline.true, first_labels(rows, self.k)
        sides = [self.pipeline.named(x) for x in (true, rows)]
        scores = evaluator.scores(evaluator.prepare(sides[0], {"y_pred": sides[1:]}))
        if self.pipeline.are_ranked and self.true.nnz:
            ranked = Evaluator(["map", "ndcg"], {}, ranked=True)
            relevant, lists = (
                row_labels(x._replace(names=range(len(x.names)))) for x in (true, rows)
            )
            prepared = ranked.prepare(list(map(set, relevant)), {"ranked": [list(lists)]})
            scores |= ranked.scores(prepared)
        return scores

    def _as_rows(self, matrix: scipy.sparse.csr_array) -> LabelRows:
        return self.pipeline.true._replace(indptr=matrix.indptr, codes=matrix.indices)

    def analysis(self, n_examples: int) -> StageAnalysis:
        pipeline, true = self.pipeline, self.true
        # Until some stage names labels, a sample that has passed every filter has its truth.
        rows, passed = pipeline.true, np.ones(true.shape[0], dtype=bool)
        states, records, has_labels = [true], [], False
        for place, (name, stage) in enumerate(pipeline.stages.items(), 1):
            is_filter = isinstance(stage, np.ndarray)
            dropped = passed & ~stage if is_filter else None
            passed, has_labels = (passed & stage, has_labels) if is_filter else (passed, True)
            rows = negative_rows(rows if is_filter else stage, passed, self.negative)
            whole = pipeline.matrix(rows)
            is_last = place == len(pipeline.stages) and has_labels
            state = pipeline.matrix(first_labels(rows, self.k)) if is_last else whole
            gone, new = states[-1] > state, state > states[-1]
            changes = [gone.multiply(true), new.multiply(true), gone > true, new > true]
            counts: list[Any] = [row_lengths(x.tocsr()) for x in changes]
            scores = self._scores(self.full, rows) if has_labels else {}
            if dropped is not None:
                scores |= filter_scores(self._positive(), stage)
                counts[2] = counts[2] if has_labels else self._spared(place, dropped)
            records.append(
                {"name": name, "kind": "filter" if is_filter else "labels", "scores": scores}
                | {key: None if x is None else int(x.sum()) for key, x in zip(_CHANGES, counts)}
                | {
                    "reachable": self._scores(
                        self.flat, self._as_rows(tidied(whole.multiply(true).tocsr()))
                    ),
                    "examples": {
                        key: [
                            pipeline.ids[i]
                            for i in np.flatnonzero(0 if x is None else x)[:n_examples]
                        ]
                        for key, x in zip(_CHANGES, counts)
                    },
                }
            )
            states.append(state)
        errors = _charged(true, states, records)
        for record, count in zip(records, errors):
            record |= {"errors": count, "share": count / (sum(errors) or 1)}
        return StageAnalysis(records, (true > states[-1]).nnz, (states[-1] > true).nnz)

    def _positive(self) -> np.ndarray:
        return row_lengths(keep_entries(self.true, self.true.indices != self.negative)) > 0

    def _spared(self, place: int, dropped: np.ndarray) -> np.ndarray | None:
        """The wrong labels that the next stage had for the dropped samples, if it saw them."""
        later = [x for x in list(self.pipeline.stages.values())[place:] if isinstance(x, LabelRows)]
        if (
            not later
            or unseen(given := self.pipeline.matrix(later[0]), ~dropped, self.negative).any()
        ):
            return None if dropped.any() else np.zeros(len(dropped), dtype=int)
        wrong = in_rows(given > self.true, dropped)
        return row_lengths(keep_entries(wrong, wrong.indices != self.negative))


def _charged(
    true: scipy.sparse.csr_array,
    states: Sequence[scipy.sparse.csr_array],
    records: list[dict[str, Any]],
) -> list[int]:
    """A final error goes to the last stage that made it. But wrong labels are what a first list of
    candidates is there to hold, so its own go to the last stage that chooses among labels."""
    errors, left = [0] * len(records), (true > states[-1], states[-1] > true)
    naming = [i for i, record in enumerate(records) if record["kind"] == "labels"]
    choosing = [
        i
        for i in naming[1:]
        if records[i]["removed"] + records[i]["lost"] > records[i]["added"] + records[i]["regained"]
    ]
    for place in reversed(range(len(records))):
        earlier = left[0] > states[place], left[1].multiply(states[place]).tocsr()
        errors[place] += left[0].nnz - earlier[0].nnz
        chooser = choosing[-1] if choosing and place == naming[0] else place
        errors[chooser] += left[1].nnz - earlier[1].nnz
        left = earlier
    return errors
