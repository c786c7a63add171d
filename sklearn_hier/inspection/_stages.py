"""Which stage of a pipeline lost the answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label
from sklearn_hier._parameters import checked
from sklearn_hier._tables import UNKNOWN, Table, Tabular
from sklearn_hier._targets import Reader
from sklearn_hier.inspection._findings import counted
from sklearn_hier.inspection._follow import CHANGES, Follower
from sklearn_hier.inspection._stage_inputs import Pipeline, read_pipeline

_COUNTS = (*CHANGES, "errors", "share")
# Each way in which a stage comes to be charged with a final error.
_CHARGES = {
    "lost": ("true label", "that it loses"),
    "added": ("wrong label", "that it adds"),
    "kept": ("wrong candidate", "that it fails to drop"),
}


@dataclass(frozen=True, repr=False)
class StageAnalysis(Tabular):
    """The result of `stage_analysis`. What cannot be known is None.

    Attributes
    ----------
    stages : list of dict
        In order. Each has its ``name``; its ``kind``, "filter" or "labels"; its ``scores``; the
        true labels that it ``lost`` and ``regained``; the wrong ones that it ``removed`` and
        ``added``; the scores still ``reachable`` by choosing among what it hands on; the final
        ``errors`` charged to it, and their ``share``; how many of those it ``lost``,
        ``added`` and ``kept``, under ``charged``; and ``examples`` of the four changes.
    misses, false_alarms : int
        The true labels that the final answer lacks, and the wrong ones that it has.
    """

    stages: list[dict[str, Any]]
    misses: int
    false_alarms: int

    def _by_errors(self) -> list[dict[str, Any]]:
        return sorted(self.stages, key=lambda stage: -stage["errors"])

    @property
    def ranking(self) -> list[str]:
        """The stages' names, by the falling number of final errors charged to them."""
        return [stage["name"] for stage in self._by_errors()]

    @property
    def findings(self) -> list[str]:
        """The stages most at fault, in words."""
        return [_finding(stage) for stage in self._by_errors()[:3] if stage["errors"]]

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("stages", "misses", "false_alarms", "ranking")}

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each stage."""
        records = [{key: stage[key] for key in ("name", *_COUNTS)} for stage in self.stages]
        return Table.of_records("", records).to_frame()

    def tables(self) -> list[Table]:
        changes, scores, reachable, examples = [], [], [], []
        for stage in self.stages:
            name = {"stage": stage["name"]}
            counts = {key: UNKNOWN if stage[key] is None else stage[key] for key in _COUNTS}
            listed_ids = {key: ", ".join(map(str, ids)) for key, ids in stage["examples"].items()}
            changes.append(name | counts)
            scores.append(name | stage["scores"])
            reachable.append(name | stage["reachable"])
            examples.append(name | listed_ids)
        title = "True labels lost and regained, wrong ones removed and added, and final errors"
        return [
            Table.of_records(title, changes),
            Table.of_records("Scores after each stage", scores),
            Table.of_records("Best scores still reachable", reachable),
            Table.of_records("Examples", examples),
        ]


def _finding(stage: dict[str, Any]) -> str:
    """Its counts are of final errors alone, so they add up to the stage's total."""
    parts = [
        f"{counted(count, _CHARGES[how][0])} {_CHARGES[how][1]}"
        for how, count in stage.get("charged", {}).items()
        if count
    ]
    return (
        f"{stage['name']} causes {stage['share']:.0%} of the errors. It is charged with "
        f"{' and '.join(parts) or counted(stage['errors'], 'error')}. "
        f"After it, flat F1 can reach {stage['reachable']['flat_f1']:.3f}."
    )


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
    are_ranked = checked("k", k) is not None or retrieval
    pipeline = read_pipeline(y_true, stages, ids, are_ranked, Reader(hierarchy, classes, id2label))
    return analyse_stages(pipeline, negative_label, handle_unknown, k, n_examples)


def analyse_stages(
    pipeline: Pipeline,
    negative_label: Label = "other",
    handle_unknown: str = "error",
    k: int | None = None,
    n_examples: int = 3,
) -> StageAnalysis:
    """`stage_analysis` of a pipeline whose labels are encoded."""
    follower = Follower(pipeline, k, negative_label, handle_unknown)
    records, final = follower.follow(n_examples)
    misses, false_alarms = follower.true > final, final > follower.true
    return StageAnalysis(records, misses.nnz, false_alarms.nnz)
