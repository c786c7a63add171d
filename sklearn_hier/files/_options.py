"""Every option of the jobs on files. Each field of `Options` is a keyword of theirs and a flag.

An option is declared once: its help, how its value is read, the jobs that take it, and what it
needs of the other options. `_jobs.py` checks the needs, and the command builds its parser from the
rest. In a message, {name} stands for an option, which `_spelling.py` writes as its reader would
type it.

This module needs only the standard library, so that ``--help`` is quick.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from sklearn_hier._output import FORMATS
from sklearn_hier.files import _values as values
from sklearn_hier.io._source import HIERARCHY_LAYOUTS, LAYOUTS

# How an option is declared


class Group(NamedTuple):
    """Options that serve one purpose."""

    title: str
    jobs: Sequence[str]
    needs: Sequence[Need] = ()  # of each of its options


class Need(NamedTuple):
    """What must hold of all the options for one of them to be given."""

    holds: Callable[[Options], object]
    fault: str  # if it does not hold; this follows the option's name


def idle_unless(holds: Callable[[Options], object], reason: str) -> Need:
    """An option that would do nothing is refused, since its user expects it to do something."""
    return Need(holds, f"has no effect: {reason}")


class Declaration(NamedTuple):
    group: Group
    help: str
    read: Callable[[Any], Any]  # gives the value its form, or raises ValueError
    metavar: Any  # what stands for the value in --help; None for a flag without one
    flags: Sequence[str]  # if they are not just the keyword with dashes
    jobs: Sequence[str]
    form: str  # "value", "switch", "count", "list" (of repeats) or "per file"
    takes_none: bool  # so None is a value, and does not stand for the default
    needs: Sequence[Need]

    def flags_for(self, name: str) -> Sequence[str]:
        return self.flags or [f"--{name.replace('_', '-')}"]

    def value_of(self, given: Any) -> Any:
        if self.form != "per file":
            return self.read(given)
        by_file = given if isinstance(given, Mapping) else {None: given}
        return {
            None if path is None else values.path(path): self.read(value)
            for path, value in by_file.items()
        }


def declared(
    group: Group,
    help: str,
    read: Callable[[Any], Any] = str,
    metavar: Any = "NAME",
    *,
    default: Any = None,
    flags: Sequence[str] = (),
    jobs: Sequence[str] = (),
    form: str = "value",
    takes_none: bool = False,
    needs: Sequence[Need] = (),
) -> Any:
    """A field of `Options`."""
    jobs, needs = jobs or group.jobs, [*group.needs, *needs]
    about = Declaration(group, help, read, metavar, flags, jobs, form, takes_none, needs)
    metadata = {"declaration": about}
    if form in ("list", "per file"):
        return field(default_factory=list if form == "list" else dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def switch(group: Group, help: str, default: Any = False, **more: Any) -> Any:
    return declared(group, help, values.switch, None, default=default, form="switch", **more)


def choice(group: Group, help: str, choices: str, **more: Any) -> Any:
    """`choices` has bars between them."""
    return declared(group, help, values.one_of(*choices.split("|")), choices, **more)


def file(group: Group, help: str, **more: Any) -> Any:
    return declared(group, help, values.path, "FILE", **more)


def whole(group: Group, help: str, **more: Any) -> Any:
    return declared(group, help, values.positive, "N", **more)


def per_file(group: Group, help: str, read: Callable[[Any], Any], metavar: str, **more: Any) -> Any:
    """Its value is a dict from a file's path, or from None for all the others."""
    return declared(group, help, read, f"[FILE=]{metavar}", form="per file", **more)


# The options


JOBS = ("evaluate", "retrieval", "compare", "stages")
_OF_LABELS = ("evaluate", "compare", "stages")
_SCORING = ("evaluate", "retrieval", "compare")
_MEASURING = ("evaluate", "compare")
_EVALUATE = ("evaluate",)

# What several options need. What only one needs stands in its declaration.
_NO_CAFA = idle_unless(
    lambda options: options.suite != "cafa",
    "{suite:cafa} sweeps scores, so it takes none of the flags for predicted labels",
)
_NO_RANKED_LISTS = idle_unless(
    lambda options: not options.retrieval,
    "{retrieval} takes none of the options for labels and hierarchies",
)
_PREDICTED_LABELS = (_NO_CAFA, _NO_RANKED_LISTS)
_RANKED_LISTS = idle_unless(
    lambda options: options.retrieval or options.job != "compare", "it needs {retrieval}"
)
_CAFA = idle_unless(lambda options: options.suite == "cafa", "it needs {suite:cafa}")
_NO_SUITE = idle_unless(lambda options: not options.suite, "{suite} is a fixed table")
_NO_TUNING = idle_unless(lambda options: not options.tune_on, "{tune_on} picks the threshold")
_HEMKIT = idle_unless(
    lambda options: options.has_hemkit_measures,
    "it only affects {hemkit}, {suite:bioasq} and hemkit_lca_f1",
)
_HIERARCHY_FILE = idle_unless(
    lambda options: options.hierarchy_path, "it describes the file of {hierarchy}"
)
_ANY_HIERARCHY = idle_unless(
    lambda options: options.has_a_hierarchy, "it needs a hierarchy. Give one with {hierarchy}"
)
_CLASSES_TO_NAME = (
    *_PREDICTED_LABELS,
    idle_unless(
        lambda options: options.hierarchy is not None, "it adds names to the classes of {hierarchy}"
    ),
)
_FILTER = idle_unless(
    lambda options: options.filters,
    "it describes the file of {binary_prediction_file}, which is missing",
)
_RESAMPLING = idle_unless(
    lambda options: options.ci or options.job == "compare" or options.has_intervals_anyway,
    "it only affects {ci}",
)
_NO_WAY_ROUND_THE_GATE = Need(
    lambda options: (
        options.suite != "cafa" or (options.missing != "skip" and options.norm != "pred")
    ),
    "cannot go with {missing:skip} or {norm:pred}: a system could pass a gate by not answering the "
    "hard proteins",
)
_CAFAS_OWN = "cannot be this: {suite:cafa} sets the root, and drops unknown terms and proteins"

MAIN = Group("what most people need", JOBS)
JOINING = Group("join the files", JOBS)
OUTPUT = Group("shape the output", _EVALUATE)
HIERARCHY = Group("say more of the hierarchy", _OF_LABELS)
MEASURES = Group("say more of the measures", _MEASURING)
FIELDS = Group("get your field's table", _MEASURING)
ERRORS = Group("find the cause of errors", _EVALUATE)
GROUPS = Group("score some labels, or each group", _MEASURING)
GATES = Group("exit with 1 if the scores are too low", _SCORING, [_NO_WAY_ROUND_THE_GATE])
CHANCE = Group("tell a difference from chance", _SCORING, [_RESAMPLING])
FILTER = Group("put a binary filter in front", _OF_LABELS)
WEKA = Group("read Weka's output", _OF_LABELS)
RANKING = Group("score ranked lists", ("retrieval", "compare", "stages"))
READING = Group("say how a file is read; a refusal offers these, and FILE= names one file", JOBS)

PerFile = dict[str | None, Any]


def _spelt(short: str, name: str) -> list[str]:
    """The flags of evaluator.py, which this command succeeds, have underscores."""
    return [short, f"--{name}", f"--{name.replace('_', '-')}"]


@dataclass(frozen=True)
class Options:
    job: str
    given: frozenset[str] = frozenset()  # the options that the caller has set
    names: list[str] = field(default_factory=list)  # of each prediction's system or stage
    own_columns: list[str] = field(default_factory=list)  # of each system, if they share a file
    is_one_file: bool = False  # only a truth was given, so it must hold the predictions too

    truth: str | None = file(
        MAIN, "the true labels or the relevant items", flags=_spelt("-g", "ground_truth_file")
    )
    predictions: list[str] = declared(
        MAIN,
        "labels, scores or ranked lists; once for each system or stage, as FILE or NAME=FILE; to "
        "compare, repeat a name for each run of a system",
        values.named_paths,
        "FILE",
        flags=_spelt("-p", "prediction_file"),
        form="list",
    )
    hierarchy: Any = declared(
        MAIN,
        "a table, JSON, OBO, SKOS, NCBI, Clus or Mulan; or icd10, icd10cm or icd9",
        values.path_or_hierarchy,
        "FILE",
        flags=["-H", "--hierarchy"],
        jobs=_OF_LABELS,
        needs=[_NO_RANKED_LISTS],
    )
    measures: list[str] | None = declared(
        MAIN,
        "by name, such as lca_f1, map or ndcg@10",
        values.names,
        "A,B",
        flags=["--metrics", "--measures"],
        jobs=_SCORING,
        needs=[_NO_SUITE],
    )
    suite: str | None = choice(
        MAIN,
        "a field's own table",
        "caml|mimic|htc|xmc|mistakes|cafa|bioasq",
        jobs=_MEASURING,
        needs=[
            _NO_RANKED_LISTS,
            Need(
                lambda options: (
                    options.suite != "cafa"
                    or (isinstance(options.hierarchy, str) and options.hierarchy != "icd9")
                ),
                "cafa needs the ontology: give its file with {hierarchy}",
            ),
        ],
    )
    threshold: float | None = declared(
        MAIN,
        "predict the labels that score T or more",
        values.number,
        "T",
        jobs=_OF_LABELS,
        needs=[_NO_TUNING, *_PREDICTED_LABELS],
    )
    top_k: int | None = whole(
        MAIN,
        "predict each document's N best labels",
        jobs=_OF_LABELS,
        needs=[_NO_TUNING, *_PREDICTED_LABELS],
    )
    k: list[int | None] | None = declared(
        MAIN,
        "cut each ranked list after this many items, or 'all'",
        values.cuts,
        "K,K",
        flags=["-k"],
        jobs=RANKING.jobs,
        needs=[
            _RANKED_LISTS,
            Need(
                lambda options: (
                    options.job != "stages" or (len(options.k or ()) == 1 and options.is_always_cut)
                ),
                "is one number for stages",
            ),
        ],
    )
    errors: bool = switch(
        MAIN, "add the tree of scores, blame and kinds of error", jobs=_EVALUATE, needs=[_NO_CAFA]
    )
    ci: bool = switch(MAIN, "add 95% intervals", jobs=("evaluate", "retrieval"))
    summary: int = declared(
        MAIN,
        "no line for each document; twice: only the overall scores",
        values.count,
        None,
        default=0,
        flags=["-q", "--summary"],
        jobs=_EVALUATE,
        form="count",
    )
    format: str = choice(
        MAIN, "by default, as the name of -o says", "|".join(FORMATS), default="text"
    )
    output: str | None = file(MAIN, "write here, whole or not at all", flags=["-o", "--output"])

    missing: str = choice(
        JOINING,
        "true entries without a prediction count as misses (default), or are left out",
        "empty|skip",
        default="empty",
        needs=[
            Need(
                lambda options: options.job != "stages" or options.missing != "skip",
                "cannot be skip: a document that a stage lacks is what that stage lost",
            )
        ],
    )
    extra: str | None = choice(
        JOINING,
        "predictions without a truth; default: error, but skip for ranked lists",
        "error|skip|empty",
        needs=[
            Need(lambda options: options.suite != "cafa" or options.extra != "empty", _CAFAS_OWN)
        ],
    )

    tex: bool = switch(
        OUTPUT,
        "add the per-class table in LaTeX",
        flags=["-t", "--tex"],
        needs=[
            _NO_CAFA,
            idle_unless(
                lambda options: options.format in ("text", "latex"),
                "it adds to text output; use {format:latex} for LaTeX alone",
            ),
        ],
    )
    match: str | None = choice(
        OUTPUT,
        "per class, any candidate may match (default for single truths), or whole sets",
        "any|set",
    )
    per_query: bool = switch(OUTPUT, "also give each query's values", jobs=("retrieval",))
    text_column: str | None = declared(
        OUTPUT,
        "what each document says; the page shows it beside the labels of its examples",
        metavar="COLUMN",
        needs=[
            _NO_CAFA,
            idle_unless(
                lambda options: options.may_be_a_page,
                "only a page shows texts. Write one with {output:report.html}",
            ),
        ],
    )
    titles: str | None = file(OUTPUT, "'class title' rows, shown beside codes", jobs=_MEASURING)

    path_separator: str | None = declared(
        HIERARCHY, "labels are paths, such as A/a", values.separator, "SEP", needs=_PREDICTED_LABELS
    )
    levels: bool = switch(
        HIERARCHY, "the label columns are the steps of one path", needs=_PREDICTED_LABELS
    )
    icd: bool = switch(HIERARCHY, "cut every ICD code to its category", needs=_PREDICTED_LABELS)
    unknown: str = choice(
        HIERARCHY,
        "labels outside the hierarchy: refused, counted as wrong, top-level, dropped, or under "
        "their prefix",
        "error|penalize|isolate|ignore|prefix",
        default="error",
        needs=[
            _ANY_HIERARCHY,
            Need(
                lambda options: options.unknown != "penalize" or options.hierarchy is not None,
                "penalize needs the list of real classes. Give it with {hierarchy}",
            ),
            Need(
                lambda options: options.suite != "cafa" or options.unknown in ("error", "ignore"),
                _CAFAS_OWN,
            ),
        ],
    )
    spellings: str | None = file(
        HIERARCHY, "'spelling class' rows: other ways to write classes", needs=_CLASSES_TO_NAME
    )
    match_titles: bool = switch(
        HIERARCHY, "accept a class's title or exact synonym as its label", needs=_CLASSES_TO_NAME
    )
    ignore_case: bool = switch(
        HIERARCHY, "accept the classes in any letter case", needs=_CLASSES_TO_NAME
    )
    child_first: bool | None = switch(
        HIERARCHY,
        "edges are 'child parent'",
        default=None,
        needs=[
            _HIERARCHY_FILE,
            Need(
                lambda options: not (options.child_first and options.parent_first),
                "cannot go with {parent_first}. Give one of them",
            ),
        ],
    )
    parent_first: bool = switch(HIERARCHY, "edges are 'parent child'", needs=[_HIERARCHY_FILE])
    namespace: str | None = declared(
        HIERARCHY, "keep only this namespace of an OBO file", needs=[_HIERARCHY_FILE]
    )
    relations: list[str] | None = declared(
        HIERARCHY,
        "the OBO relations that are edges; default: is_a,part_of",
        values.names,
        "A,B",
        needs=[_HIERARCHY_FILE],
    )
    hierarchy_type: str | None = choice(
        HIERARCHY, "how to read a Clus header", "tree|dag", needs=[_HIERARCHY_FILE]
    )
    cycles: str = choice(
        HIERARCHY,
        "refuse cycles, or fuse each",
        "error|merge",
        default="error",
        needs=[_HIERARCHY_FILE],
    )
    root: str | None = declared(
        HIERARCHY,
        "auto, a label, or none to count a single top class too",
        values.text_or_none,
        default="auto",
        takes_none=True,
        needs=[
            _HIERARCHY_FILE,
            Need(
                lambda options: options.suite != "cafa" or options.root == "auto",
                _CAFAS_OWN + "; see {no_orphans}",
            ),
        ],
    )

    average: str | None = choice(
        MEASURES,
        "of all that have one",
        "micro|samples|macro|weighted",
        needs=[_NO_SUITE, _NO_RANKED_LISTS],
    )
    propagate: str | None = choice(
        MEASURES,
        "scores up the hierarchy; default: max",
        "max|sum|fill|none",
        takes_none=True,
        needs=[_NO_RANKED_LISTS],
    )
    coarse_truth: bool = switch(
        MEASURES,
        "cut predictions under a true label back to that label",
        needs=[*_PREDICTED_LABELS, _ANY_HIERARCHY],
    )
    accuracy: float | None = declared(
        MEASURES,
        "add the share of documents that can be accepted unchecked at this accuracy, by level",
        values.share,
        "A",
        jobs=_EVALUATE,
        needs=[_NO_CAFA],
    )
    tune_on: list[str] | None = declared(
        MEASURES,
        "pick the threshold on this development set",
        values.two_paths,
        ("TRUTH", "SCORES"),
        jobs=_EVALUATE,
        needs=[_NO_CAFA],
    )

    by: str | None = declared(
        GROUPS,
        "a column of the truth, or 'id group' rows",
        values.path,
        "COLUMN|FILE",
        needs=[
            *_PREDICTED_LABELS,
            Need(
                lambda options: not options.by_label,
                "groups the documents. Give {by} or {by_label}, not both",
            ),
        ],
    )
    by_label: str | None = declared(
        GROUPS,
        "by top class, by training count, or by 'label group' rows",
        values.path,
        "branch|frequency|FILE",
        needs=[
            *_PREDICTED_LABELS,
            Need(
                lambda options: options.by_label != "frequency" or options.train_counts,
                "needs each label's count in training. Give them with {train_counts}",
            ),
            Need(
                lambda options: options.by_label != "branch" or options.has_a_hierarchy,
                "branch needs {hierarchy}",
            ),
        ],
    )
    bins: list[int] | None = declared(
        GROUPS,
        "the greatest count of each group but the last; default: 0,50",
        values.bins,
        "N,N",
        needs=[
            idle_unless(
                lambda options: options.by_label == "frequency", "it needs {by_label:frequency}"
            )
        ],
    )
    labels: str | None = file(
        GROUPS,
        "score only these classes, such as CAFA's terms of interest",
        needs=[
            _NO_RANKED_LISTS,
            idle_unless(
                lambda options: not options.by_label, "{by_label} says which labels each group has"
            ),
        ],
    )

    train_counts: str | None = file(
        FIELDS,
        "'label count' rows, for PSP@k and groups by frequency",
        needs=[
            _NO_RANKED_LISTS,
            Need(
                lambda options: options.n_train or options.by_label == "frequency",
                "and {n_train} go together",
            ),
        ],
    )
    filter_pairs: str | None = file(
        FIELDS, "xmc: 'document label' rows to remove from the scores", needs=_PREDICTED_LABELS
    )
    n_train: int | None = whole(
        FIELDS,
        "xmc: the number of training samples",
        needs=[Need(lambda options: options.train_counts, "and {train_counts} go together")],
    )
    heights: str | None = file(
        FIELDS, "mistakes: 'class height' rows, in place of the tree's", needs=[_NO_RANKED_LISTS]
    )
    ia: str | None = file(
        FIELDS, "cafa: 'term bits' rows, for the weighted figures", needs=[_NO_RANKED_LISTS]
    )
    known: str | None = file(
        FIELDS, "cafa: 'protein term' rows that are not to be scored", needs=[_CAFA]
    )
    norm: str | None = choice(
        FIELDS, "cafa: which proteins the means are over", "cafa|pred|gt", needs=[_NO_RANKED_LISTS]
    )
    no_orphans: bool = switch(FIELDS, "cafa: leave out the terms without a parent", needs=[_CAFA])
    max_terms: int | None = whole(FIELDS, "cafa: a protein's limit in a namespace", needs=[_CAFA])
    threshold_step: float | None = declared(FIELDS, "cafa: default 0.01", values.step, "STEP")
    hemkit: bool = switch(
        FIELDS, "add BioASQ's sixteen official Task A figures", jobs=_EVALUATE, needs=[_NO_SUITE]
    )
    numbering: str | None = file(
        FIELDS, "bioasq: 'label number' rows, for HEMKit's measures", needs=[_HEMKIT]
    )
    max_distance: int | None = declared(
        FIELDS,
        "bioasq: HEMKit's limit (default: 4), or none",
        values.distance,
        "N",
        default=4,
        takes_none=True,
        needs=[_HEMKIT],
    )

    # In the library `depth` changes the scores, so here it must not be taken and leave no trace.
    depth: int | None = whole(
        ERRORS,
        "fold the tree to this depth",
        needs=[
            idle_unless(
                lambda options: options.errors or options.format == "html",
                "it folds the tree of {errors} or {format:html}, and changes no score. To score "
                "at a depth, put it in a measure's name, as in flat_f1(depth=1)",
            )
        ],
    )
    worst: int | None = whole(
        ERRORS,
        "fold the tree to its worst classes",
        needs=[
            idle_unless(
                lambda options: options.errors and options.format != "html",
                "it folds the tree of {errors}, but not that of a page",
            )
        ],
    )
    top: int = whole(
        ERRORS,
        "rows in each table (default: 10)",
        default=10,
        needs=[
            idle_unless(
                lambda options: options.errors or options.may_be_a_page,
                "it shapes what {errors} adds",
            )
        ],
    )
    explain: list[str] = declared(
        ERRORS, "show a document's node sets", values.texts, "ID", form="list", needs=[_NO_CAFA]
    )

    require: list[str] = declared(
        GATES, "such as 'lca_f1>=0.8'; may be repeated", values.requirements, "RULE", form="list"
    )
    fail_if_worse: bool = switch(
        GATES,
        "if a system is significantly worse than the first",
        jobs=("compare",),
        needs=[
            Need(
                lambda options: len(set(options.names)) > 1,
                "needs a baseline, and then another system",
            ),
            Need(
                lambda options: options.resamples + 1 >= 20 * (len(set(options.names)) - 1),
                "could never fail: with so few {resamples}, no difference can be significant",
            ),
        ],
    )

    resamples: int = whole(CHANCE, "default: 1000", default=1000)
    seed: int = declared(CHANCE, "default: 0", values.natural, "N", default=0)

    binary_prediction_file: list[str] = declared(
        FILTER,
        "a 0 or 1 for each id, where 0 gives the negative label; to compare, give it once for "
        "all systems, or for each, or 'none'",
        values.paths,
        "FILE",
        flags=_spelt("-b", "binary_prediction_file"),
        form="list",
        needs=[
            *_PREDICTED_LABELS,
            Need(
                lambda options: (
                    options.job != "compare"
                    or len(options.filters) in (1, len(options.predictions))
                ),
                "is given once for all systems, or once for each: a file, or 'none'",
            ),
        ],
    )
    filter_negative: str | None = declared(
        FILTER, "the class of that file that means 0", needs=[_FILTER]
    )
    negative_label: str = declared(FILTER, "default: other", default="other")

    weka: bool = switch(
        WEKA, "the predictions are Weka output", flags=["-w", "--weka"], needs=_PREDICTED_LABELS
    )
    binary_weka: bool = switch(
        WEKA, "so is the filter", flags=_spelt("-bw", "binary_weka"), needs=[_FILTER]
    )
    weka_header: str | None = file(
        WEKA,
        "an ARFF file that gives full class names, and ids",
        needs=[
            idle_unless(
                lambda options: options.weka or options.binary_weka,
                "it needs {weka} or {binary_weka}",
            )
        ],
    )

    retrieval: bool = switch(
        RANKING, "the files are queries and their ranked items", jobs=("compare", "stages")
    )
    relevance_level: int | None = whole(
        RANKING, "the least relevant grade; default 1", needs=[_RANKED_LISTS]
    )
    denominator: str | None = choice(
        RANKING,
        "of average precision",
        "relevant|k|min",
        jobs=("retrieval", "compare"),
        needs=[
            _RANKED_LISTS,
            idle_unless(
                lambda options: not options.bioasq_edition, "{bioasq_edition} sets the denominator"
            ),
            Need(
                lambda options: options.denominator == "relevant" or options.is_always_cut,
                "needs {k} for this choice",
            ),
        ],
    )
    bioasq_edition: int | None = whole(
        RANKING,
        "the official figures of that edition",
        jobs=("retrieval", "compare"),
        needs=[_RANKED_LISTS],
    )
    input_format: str | None = choice(
        RANKING,
        "by default, told from the files",
        "bioasq|trec|table",
        jobs=("retrieval", "compare"),
        needs=[_RANKED_LISTS],
    )

    layout: PerFile = per_file(
        READING,
        f"{', '.join(LAYOUTS)}; of a hierarchy: {', '.join(HIERARCHY_LAYOUTS)}",
        values.one_of(*dict.fromkeys([*LAYOUTS, *HIERARCHY_LAYOUTS])),
        "NAME",
    )
    lines: bool = switch(
        READING,
        "no ids: aligned lines of labels between spaces",
        jobs=_OF_LABELS,
        needs=[
            *_PREDICTED_LABELS,
            Need(
                lambda options: not (options.weka or options.binary_weka),
                "has no ids to join Weka output by",
            ),
        ],
    )
    id_column: PerFile = per_file(
        READING, "the ids, or 'none'; in a hierarchy, the classes", values.texts, "COLUMN"
    )
    true_column: PerFile = per_file(
        READING,
        "the true labels: a heading, a number, or a range as in 2-5",
        values.texts,
        "COLUMN",
    )
    pred_column: PerFile = per_file(READING, "the predicted labels", values.texts, "COLUMN")
    score_column: PerFile = per_file(
        READING, "their scores, or one column for each class", values.texts, "COLUMN"
    )
    parent_column: PerFile = per_file(
        READING, "a hierarchy's parents", values.texts, "COLUMN", needs=[_HIERARCHY_FILE]
    )
    classes: PerFile = per_file(
        READING, "a file that names a matrix's columns", values.path, "LIST"
    )
    header: PerFile = per_file(
        READING, "whether there is one, or one as R writes it", values.header, "yes|no|row-names"
    )
    sheet: PerFile = per_file(READING, "of a workbook, by name or by number", str, "NAME")
    skip_rows: PerFile = per_file(READING, "the lines of titles at the top", values.natural, "N")
    delimiter: PerFile = per_file(READING, "between cells", values.separator, "SEP")
    label_separator: PerFile = per_file(
        READING, "between labels in one cell, or 'none'", values.separator, "SEP"
    )
    missing_marks: PerFile = per_file(
        READING,
        "what NA, None or - means in place of a label",
        values.one_of("labels", "empty", "unlabelled"),
        "labels|empty|unlabelled",
    )
    blank_cells: PerFile = per_file(
        READING, "what a blank counts as among 0 and 1", values.zero_or_one, "0|1"
    )
    uncertain_cells: PerFile = per_file(
        READING, "what -1 counts as among 0 and 1", values.zero_or_one, "0|1"
    )
    encoding: PerFile = per_file(READING, "of text (default: utf-8)", values.encoding, "NAME")
    literal_labels: bool = switch(
        READING, "accept labels that seem to be written in two ways, such as flu beside Flu"
    )

    @property
    def filters(self) -> list[str]:
        return self.binary_prediction_file

    @property
    def hierarchy_path(self) -> str | None:
        """The file of the hierarchy, unless it is built in or was passed as an object."""
        is_file = isinstance(self.hierarchy, str) and self.hierarchy not in ICD_EDITIONS
        return self.hierarchy if is_file else None

    @property
    def by_path(self) -> str | None:
        """The file of the documents' groups, unless they are in a column of the truth."""
        return self.by if self.by == "-" or os.path.isfile(self.by or "") else None

    @property
    def by_label_path(self) -> str | None:
        return None if self.by_label in ("branch", "frequency") else self.by_label

    @property
    def has_a_hierarchy(self) -> bool:
        return self.hierarchy is not None or bool(self.path_separator) or self.levels

    @property
    def has_hemkit_measures(self) -> bool:
        is_named = any(name.startswith("hemkit_lca_f1") for name in self.measures or ())
        return self.hemkit or self.suite == "bioasq" or is_named

    @property
    def is_always_cut(self) -> bool:
        return self.k is not None and None not in self.k

    @property
    def may_be_a_page(self) -> bool:
        """Without a format, a report may yet be saved as one."""
        return self.job == "evaluate" and (self.format == "html" or "format" not in self.given)

    @property
    def has_intervals_anyway(self) -> bool:
        """A page and a summary have intervals, whether or not those are asked for."""
        return self.may_be_a_page or self.format == "summary"

    def encoding_of(self, path: str) -> str:
        return str(self.encoding.get(path, self.encoding.get(None, "utf-8")))


#: The hierarchies that are built in.
ICD_EDITIONS = {"icd9": 9, "icd10": 10, "icd10cm": 10}
#: The options that give the classes further names.
OTHER_NAMES = ("spellings", "match_titles", "ignore_case")
#: The options that name small tables of ids or classes.
SIDE_FILES = (
    "by",
    "by_label",
    "labels",
    "spellings",
    "filter_pairs",
    "titles",
    "numbering",
    "ia",
    "train_counts",
    "heights",
)
#: The options that name input files, beside `classes`.
FILE_OPTIONS = (
    "truth",
    "predictions",
    "binary_prediction_file",
    "tune_on",
    "hierarchy",
    "weka_header",
    "known",
    *SIDE_FILES,
)
DECLARATIONS: dict[str, Declaration] = {
    each.name: each.metadata["declaration"] for each in fields(Options) if each.metadata
}


def input_files(options: dict[str, Any]) -> list[str]:
    """The paths among the values of some options."""
    found: list[str] = []
    for name in (*FILE_OPTIONS, "classes"):
        value = options.get(name)
        if isinstance(value, dict):
            found += value.values()
        elif isinstance(value, list):
            found += value
        elif isinstance(value, str):
            found.append(value)
    return found


def numbered(paths: list[str]) -> list[str]:
    """Names for some files, in which one that is given again gets its number."""
    return [
        f"{path} ({place + 1})" if path in paths[:place] else path
        for place, path in enumerate(paths)
    ]
