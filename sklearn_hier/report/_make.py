"""`make_report`: from data in any form to a report.

It reads the data once, into sections, and hands those to the module for its kind of report. Readers
of ranked lists and of CAFA's files prepare their own sections, so that long runs never become
Python lists, and enter at `on_sections`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, check_choice
from sklearn_hier._parameters import QUIET
from sklearn_hier._targets._queries import read_rankings
from sklearn_hier._utils.arrays import as_list, check_aligned, unwrap
from sklearn_hier.comparison import Draws
from sklearn_hier.comparison._breakdown import checked_grouping
from sklearn_hier.comparison._compare import SUITE_OUTPUT, compared_by_default, named_runs
from sklearn_hier.comparison._groups import LabelGroups
from sklearn_hier.evaluation import (
    Evaluator,
    Prepared,
    as_measures,
    chosen,
    data_settings,
    default_measures,
    measures_or_metrics,
    misleading_defaults,
    truth_sizes,
)
from sklearn_hier.hierarchy import Hierarchy, as_hierarchy
from sklearn_hier.report._contents import Contents, Origin, Section, View
from sklearn_hier.report._fields import (
    COMPARED_OF_RANKED_LISTS,
    OF_RANKED_LISTS,
    AtCuts,
    of_namespaces,
    of_queries,
)
from sklearn_hier.report._report import Report

if TYPE_CHECKING:
    pass

Builder = Callable[[View], Contents]
# The tables of classes and errors have a use for these too, so no measure need take them.
_OFFERED = ("handle_unknown", "zero_division", "n_jobs", "max_distance", "numbering")
_OF_RANKED_LISTS = ("k", "denominator", "denominator_k", "smoothing")
_ONE, _SEVERAL, _STAGES = "one system", "several systems", "stages"
_RUN, _RUNS = "retrieval", "several systems' retrieval"
#: The kinds of report on which a keyword has an effect, unless that is all of them.
_ONLY_FOR = {
    **dict.fromkeys(("groups", "label_groups", "bins", "titles"), (_ONE, _SEVERAL)),
    **dict.fromkeys(("suite", "known", "filter_pairs"), (_ONE, _SEVERAL)),
    **dict.fromkeys(("texts", "y_confidence", "accuracy", "binary_filter"), (_ONE,)),
    **dict.fromkeys(("explain", "max_depth", "worst", "match", "hemkit"), (_ONE,)),
    **dict.fromkeys(("measures", "sample_weight", "ci"), (_ONE, _SEVERAL, _RUN, _RUNS)),
    "hierarchy": (_ONE, _SEVERAL, _STAGES),
    "fail_if_worse": (_SEVERAL, _RUNS),
    "per_query": (_RUN,),
}
_OF_STAGES = ("k", "classes", "id2label", "handle_unknown", "n_examples")


@documented
@measures_or_metrics()
def make_report(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    y_confidence: Any = None,
    systems: Mapping[str, Any] | Sequence[Any] | None = None,
    stages: Mapping[str, Any] | None = None,
    hierarchy: Any = None,
    ids: Any = None,
    texts: Any = None,
    groups: Any = None,
    label_groups: Any = None,
    bins: Sequence[int] | None = None,
    titles: Mapping[Label, str] | None = None,
    measures: Iterable[Any] | str | None = None,
    suite: str | None = None,
    retrieval: bool = False,
    sample_weight: Any = None,
    known: Any = None,
    filter_pairs: Any = None,
    binary_filter: Any = None,
    negative_label: Label = "other",
    ci: bool = False,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    random_state: Any = 0,
    accuracy: float | None = None,
    errors: bool = True,
    explain: Sequence[Any] = (),
    max_depth: int | None = None,
    worst: int | None = None,
    top: int = 10,
    match: str | None = None,
    hemkit: bool = False,
    per_query: bool = False,
    require: Sequence[str] | str = (),
    fail_if_worse: bool = False,
    format: str = "summary",
    summary: int = 0,
    tex: bool = False,
    origin: Origin | None = None,
    **params: Any,
) -> Report:
    """The full report on one system, on several, or on the stages of a pipeline.

    It prints as one screen, shows in a notebook, and saves as a page or in any other format.

    Parameters
    ----------
    y_confidence : array-like of shape (n_samples,), optional
        How sure the model is of each label in `y_pred`. The page then shows the curve of referral.
    systems : dict, list or frame, optional
        In place of `y_pred`, several systems as `compare` takes them, or a column for each. The
        first is the baseline.
    stages : dict, optional
        In place of `y_pred`, the stages of a pipeline as `stage_analysis` takes them.
    ids : array-like of shape (n_samples,), optional
        The samples' names, for examples. By default, their positions.
    texts : array-like of shape (n_samples,), optional
        What each sample says. The page shows the texts of its examples, and keeps no others.
    groups : array-like of shape (n_samples,), optional
        Add the scores of each group of samples, as in `evaluate_by`.
    label_groups : dict, "frequency" or "branch", optional
        Add the scores of each group of labels, as in `evaluate_by`.
    bins : list of int, optional
        For "frequency", the greatest training count of each group but the last.
    titles : dict, optional
        From each class to the title that is shown beside it.
    measures : list of str, optional
        As for `evaluate`. ``metrics=`` is another word for it.
    retrieval : bool, default=False
        The truth is relevant items and the predictions are ranked lists. ``k=`` may then be a list.
    binary_filter : array-like of 0 and 1, optional
        A first stage. Where it is 0, `negative_label` replaces `y_pred`.
    negative_label : label, default="other"
        The class that means "none of these". Where it occurs, scores are also given without it.
    ci : bool, default=False
        Add intervals to every score. The summary and the page have those of the main ones anyway.
    n_resamples : int, default=1000
        How often the samples are drawn or swapped.
    confidence : float, default=0.95
        The level of the intervals.
    random_state : int or numpy.random.Generator, default=0
        Seeds the resampling.
    accuracy : float, optional
        Add, for each level, the share of samples that can be accepted unchecked at this accuracy,
        as in `tune_referral`. It needs `y_confidence`, or probabilities as `y_score`.
    errors : bool, default=True
        Include the tree of scores and the analysis of errors, if there are predicted labels.
    explain : list, optional
        The ids of samples whose sets of classes are to be shown.
    max_depth : int, optional
        Fold the tree to this depth. To score at a depth, pass ``depth=``.
    worst : int, optional
        Fold the tree to so many of its worst classes.
    top : int, default=10
        The number of rows in each table of errors.
    match : {"any", "set"}, optional
        Whether, class by class, any right candidate makes a sample right. By default it does if no
        sample has several true labels.
    hemkit : bool, default=False
        Add BioASQ's sixteen Task A figures.
    per_query : bool, default=False
        For retrieval, add each query's values.
    require : str or list of str, optional
        Conditions such as ``"lca_f1>=0.8"``, which decide the report's ``passed``.
    fail_if_worse : bool, default=False
        With `systems`, ``passed`` is False if one is significantly worse than the first.
    format : {"summary", "text", "json", "csv", "latex", "markdown", "html"}, default="summary"
        What the report prints as.
    summary : {0, 1, 2}, default=0
        1 leaves the line for each sample out of the text. 2 leaves only the overall scores.
    tex : bool, default=False
        Follow the text with the table of classes in LaTeX.
    origin : object, optional
        How the data was read, which the jobs in `files` pass for the report to repeat.
    **params
        Each goes to the measures that take it, as in `evaluate`.

    Returns
    -------
    files.Report
        Print it, read its ``scores``, or call ``save(path)`` or ``to_dict()``.

    See Also
    --------
    evaluate : Just the scores.
    files.evaluate : The same report, from saved files.

    Examples
    --------
    >>> from sklearn_hier import make_report
    >>> parents = {"cat": "animal", "dog": "animal", "oak": "plant"}
    >>> report = make_report(["cat", "oak"], ["dog", "oak"], hierarchy=parents)
    >>> report.scores["hierarchical_f1"]
    0.75
    >>> report.save("report.json")
    """
    arguments = dict(locals())
    kind = _kind_of_report(y_true, y_pred, y_score, systems, stages, retrieval)
    _refuse_unused(kind, **{x: arguments[x] for x, kinds in _ONLY_FOR.items() if kind not in kinds})
    check_choice("match", match, (None, "any", "set"))
    draws, hierarchy = Draws.checked(n_resamples, confidence, random_state), as_hierarchy(hierarchy)
    finish = partial(Report, format=format, tex=tex, require=require)
    if stages is not None:
        keywords = params | {"retrieval": retrieval, "negative_label": negative_label}
        return finish(_of_stages(y_true, stages, hierarchy, ids, keywords, origin))

    runs = [("", {"y_pred": y_pred, "y_score": y_score})] if systems is None else _runs(systems)
    names = [name for name, _ in runs] if systems is not None else []
    if retrieval:
        lists = [y_score if y_pred is None else y_pred] if kind == _RUN else [x for _, x in runs]
        section, own = _section_of_queries(
            y_true, lists, names, ids, measures, sample_weight, params
        )
        wishes = {"ci": ci, "per_query": per_query, "fail_if_worse": fail_if_worse}
        return finish(on_sections("targets", [section], 1, names, origin or own, draws, **wishes))

    from sklearn_hier.report._documents import Documents, OfOneSystem

    # First the measures, since they say how the data is to be read; then the data, once.
    grouping_of = checked_grouping(groups, label_groups, bins, params)
    figures = _bioasq_figures(hierarchy) if hemkit else []
    if binary_filter is not None and hierarchy is not None:
        from sklearn_hier.decision._cut import with_negative

        hierarchy = with_negative(hierarchy, negative_label)
    evaluator, outputs = _evaluator_and_outputs(
        runs, measures, suite, figures, hierarchy, params, label_groups, bool(names)
    )
    # Calibration is of the predicted labels. But in files, labels beside scores were cut from them.
    if origin is None and "y_pred" in outputs:
        outputs["answers"] = outputs["y_pred"]
    beside = {"known": known, "filter_pairs": filter_pairs}
    outputs |= {key: [given] * len(runs) for key, given in beside.items() if given is not None}
    more = ["y_pred"] if names or y_score is None else ["y_pred", "y_score"]
    batch = evaluator.read(y_true, outputs, sample_weight, more)
    filtering: dict[str, Any] = {}
    if binary_filter is not None:
        _refuse_unused("a binary filter", y_score=y_score, **beside)
        batch, filtering = _filtered(evaluator, batch, binary_filter, negative_label)
    prepared = evaluator.encoded(batch)

    left_out = set() if measures is not None else misleading_defaults(evaluator, prepared)
    if measures is None and match is not None:  # Whoever says how to match decides on this one too.
        left_out = left_out | {"any_correct"} if match == "set" else left_out - {"any_correct"}
    if "y_pred" not in outputs:
        match = None
    elif match is None:
        match = "set" if truth_sizes(prepared).max() > 1 else "any"

    origin = origin or Origin()
    of_data = data_settings(sample_weight is not None, known is not None, filter_pairs is not None)
    by_sample = partial(_of_samples_that_count, y_true=y_true, prepared=prepared)
    own_ids = by_sample("ids", range(prepared.n_given) if ids is None else ids)
    documents = Documents(
        Section("", "", evaluator, prepared, ids=own_ids, left_out=left_out),
        origin,
        evaluator.settings() | origin.settings | of_data,
        are_defaults=measures is None and suite is None,
        titles=titles,
        texts=None if texts is None else by_sample("texts", texts),
        negative=negative_label,
        **filtering,
    )
    if y_confidence is not None:
        from sklearn_hier.decision.referral import _read_confidences

        if y_pred is None or binary_filter is not None:
            raise ValueError("y_confidence says how sure each label of y_pred is, with no filter.")
        documents.confidences = _read_confidences(y_confidence, prepared.n_given, y_true, y_pred)
    if groups is not None or label_groups is not None:
        grouping = grouping_of(y_true, evaluator, prepared)
        if isinstance(grouping, LabelGroups) and grouping.are_branches:
            grouping = grouping._replace(titles=documents.titles_of(grouping.members))
        documents.groups = grouping
    if names:
        from sklearn_hier.report._systems import OfSystems

        comparison = OfSystems(names, draws, fail_if_worse)
        comparison.add_documents(documents)
        comparison.finish(origin, documents.settings)
        return finish(comparison)
    build = OfOneSystem(
        documents,
        draws,
        ci=ci,
        figures=[figure.name for figure in figures],
        match=match,
        accuracy=accuracy,
        errors=errors,
        explain=explain,
        max_depth=max_depth,
        worst=worst,
        top=top,
        summary=summary,
        needs_classes=tex,
    )
    return finish(build)


def on_sections(
    key: str,
    sections: Iterable[Section],
    n_sections: int,
    names: Sequence[str],
    origin: Origin,
    draws: Draws,
    *,
    ci: bool = False,
    per_query: bool = False,
    fail_if_worse: bool = False,
) -> Builder:
    """What builds the report on "targets" of queries, or on "namespaces"; with `names`, of systems.

    The sections are gone through again for a page, so they must not be an iterator.
    """
    if names:
        from sklearn_hier.report._systems import OfSystems

        comparison = OfSystems(names, draws, fail_if_worse)
        comparison.report.data[key] = {}
        comparison.add_sections(sections, n_sections, key)
        comparison.finish(origin, origin.settings)
        return comparison
    if key == "namespaces":
        return partial(of_namespaces, sections, origin, draws=draws, ci=ci)
    return partial(of_queries, sections, origin, draws=draws, ci=ci, per_query=per_query)


def evaluator_for(measures: Any, hierarchy: Any, params: Mapping[str, Any]) -> Evaluator:
    """The measures as a report runs them: on every core, and with 0 for an empty denominator."""
    offered = {"hierarchy": hierarchy, "zero_division": QUIET, "n_jobs": -1}
    if isinstance(hierarchy, Hierarchy) and all(str(label).isdecimal() for label in hierarchy):
        offered["numbering"] = {label: int(label) for label in hierarchy}  # type: ignore[arg-type]
    offered |= {key: value for key, value in params.items() if key in _OFFERED}
    return Evaluator(measures, {key: params[key] for key in params if key not in _OFFERED}, offered)


def _kind_of_report(
    y_true: Any, y_pred: Any, y_score: Any, systems: Any, stages: Any, retrieval: bool
) -> str:
    if isinstance(y_true, str | os.PathLike):
        raise ValueError(
            "make_report takes data. For saved files, call files.evaluate(truth, run)."
        )
    is_one_system = y_pred is not None or y_score is not None
    if is_one_system + (systems is not None) + (stages is not None) != 1:
        raise ValueError(
            "Pass the predictions in one way: as y_pred or y_score for one system, as "
            "systems={name: predictions} for several, or as stages={name: output} for a pipeline."
        )
    if isinstance(y_pred, Mapping) and not retrieval:
        raise ValueError(
            "y_pred is a dict. Pass several systems as systems=, and ranked lists by query with "
            "retrieval=True."
        )
    if stages is not None:
        return _STAGES
    if retrieval:
        return _RUN if is_one_system else _RUNS
    return _ONE if is_one_system else _SEVERAL


def _refuse_unused(kind: str, **keywords: Any) -> None:
    for name, value in keywords.items():
        is_empty = isinstance(value, tuple | list) and not value
        if not (value is None or value is False or is_empty):
            raise ValueError(f"{name} has no effect on a report for {kind}. Leave it out.")


def _runs(systems: Any) -> list[tuple[str, Any]]:
    """As for `compare`; but a frame has a system in each column, and every name is text."""
    if hasattr(systems, "columns"):
        systems = {name: systems[name] for name in systems.columns}
    return [(str(name), run) for name, run in named_runs(systems)]


def _evaluator_and_outputs(
    runs: Sequence[tuple[str, Any]],
    measures: Any,
    suite: str | None,
    figures: Sequence[Any],
    hierarchy: Any,
    params: Mapping[str, Any],
    label_groups: Any,
    is_comparison: bool,
) -> tuple[Evaluator, dict[str, list[Any]]]:
    """The measures; and under "y_pred" and "y_score" each run's output, if every run has one."""
    # Predictions that are not said to be labels or scores are what the measures take.
    bare = "y_pred"
    if suite is not None:
        bare = SUITE_OUTPUT.get(suite, "y_score")
    elif measures is not None and not all(isinstance(run, Mapping) for _, run in runs):
        takes = evaluator_for(measures, hierarchy, params).outputs
        bare = "y_score" if takes == ["y_score"] else "y_pred"
    given = [run if isinstance(run, Mapping) else {bare: run} for _, run in runs]
    outputs = {
        key: [run[key] for run in given]
        for key in ("y_pred", "y_score")
        if all(run.get(key) is not None for run in given)
    }
    if not outputs:
        raise ValueError('Give every system labels as "y_pred", or every one scores as "y_score".')
    if measures is None and suite is None:
        to_suit = {**params, "hierarchy": hierarchy}
        to_suit |= {} if label_groups is None else {"labels": label_groups}
        measures = (compared_by_default if is_comparison else default_measures)(outputs, to_suit)
    measures = chosen(measures, suite, outputs, {})
    if figures:
        measures = [*as_measures(measures), *figures]
    return evaluator_for(measures, hierarchy, params), outputs


def _bioasq_figures(hierarchy: Any) -> list[Any]:
    """HEMKit's six have no defined value where the hierarchy has had cycles."""
    from sklearn_hier.metrics.bioasq import bioasq_flat_scores
    from sklearn_hier.metrics.hemkit import hemkit_scores

    can_walk = hierarchy is not None and not getattr(hierarchy, "fused", None)
    functions = [bioasq_flat_scores, hemkit_scores] if can_walk else [bioasq_flat_scores]
    return [vars(function)["declaration"] for function in functions]


def _filtered(
    evaluator: Evaluator, batch: Any, binary_filter: Any, negative: Label
) -> tuple[Any, dict[str, Any]]:
    """The batch after the filter; and the fields of `Documents` that describe that."""
    from sklearn_hier.decision._cut import filtered_labels, read_verdicts

    passed = read_verdicts(binary_filter, batch.n_given)[batch.positions]
    (unfiltered,) = batch.outputs["y_pred"]
    outputs: Any = {"y_pred": [filtered_labels(unfiltered, passed, negative)]}
    if "y_score" in batch.outputs:  # A measure of ranks has made its own lists from the labels.
        outputs = evaluator.read(batch.true, outputs, batch.weights, ["y_pred"]).outputs
    return batch._replace(outputs=outputs), {"passed": passed, "unfiltered": unfiltered}


def _of_samples_that_count(name: str, values: Any, y_true: Any, prepared: Prepared) -> Any:
    # Without an index there is nothing to align, and to unwrap a polars column would load narwhals.
    if (index := unwrap(y_true).index) is not None and not isinstance(values, range):
        check_aligned({"y_true": index, name: unwrap(values).index})
    is_whole = len(prepared.positions) == prepared.n_given
    if isinstance(values, str) or not hasattr(values, "__len__") or len(values) != prepared.n_given:
        raise ValueError(
            f"{name} must hold one value for each of the {prepared.n_given:,} samples."
        )
    # A polars column is indexed by position already, and a million ids are slow to make a list of.
    if is_whole and (isinstance(values, range) or hasattr(values, "gather")):
        return values
    values = as_list(values)
    return values if is_whole else [values[position] for position in prepared.positions.tolist()]


def _section_of_queries(
    y_true: Any,
    runs: Sequence[Any],
    names: Sequence[str],
    ids: Any,
    measures: Any,
    sample_weight: Any,
    params: dict[str, Any],
) -> tuple[Section, Origin]:
    if others := params.keys() - set(_OF_RANKED_LISTS):
        raise ValueError(f"{min(others)} has no effect on a report for retrieval. Leave it out.")
    k = params.pop("k", None)
    cuts = list(k) if isinstance(k, list | tuple) else [k]
    if measures is None:
        measures = COMPARED_OF_RANKED_LISTS if names else OF_RANKED_LISTS
    prepared = Prepared.of_rankings([read_rankings(y_true, run) for run in runs], sample_weight)
    if ids is None:
        ids = list(y_true) if isinstance(y_true, Mapping) else range(prepared.n_given)
    evaluator = AtCuts(as_measures(measures), cuts, params)
    own_ids = _of_samples_that_count("ids", ids, None, prepared)
    settings = {"k": ",".join(str(cut or "all") for cut in cuts), **params}
    settings["weighted"] = sample_weight is not None
    origin = Origin(opening={"Queries": prepared.n_given}, settings=settings)
    return Section("documents", "documents", evaluator, prepared, ids=own_ids), origin


def _of_stages(
    y_true: Any,
    stages: Mapping[str, Any],
    hierarchy: Any,
    ids: Any,
    keywords: dict[str, Any],
    origin: Origin | None,
) -> Builder:
    from sklearn_hier.inspection import stage_analysis
    from sklearn_hier.report._systems import of_stages

    if others := keywords.keys() - {*_OF_STAGES, "retrieval", "negative_label"}:
        raise ValueError(f"{min(others)} has no effect on a report for stages. Leave it out.")
    analysis = stage_analysis(y_true, stages, hierarchy=hierarchy, ids=ids, **keywords)
    if origin is None:
        policy = keywords.get("handle_unknown")
        fingerprint = getattr(hierarchy, "fingerprint", hierarchy)
        origin = Origin(settings={"hierarchy": fingerprint, "unknown": policy})
    count = len(ids) if ids is not None else getattr(y_true, "shape", [0])[0] or len(y_true)
    return partial(of_stages, analysis, count, origin, origin.settings | {"k": keywords.get("k")})
