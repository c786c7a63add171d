"""Every option of the jobs on files. Each field is a keyword of theirs and a flag of the command.

This module needs only the standard library, so that ``--help`` is quick.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field, fields
from typing import Any

from sklearn_hier.files import _values as values
from sklearn_hier.files._declaration import (
    Declaration,
    Group,
    choice,
    declared,
    file,
    per_file,
    switch,
    whole,
)
from sklearn_hier.io._layout_names import HIERARCHY_LAYOUTS, LAYOUTS

FORMATS = ("text", "json", "csv", "latex", "markdown", "html")
JOBS = ("evaluate", "retrieval", "compare", "stages")
_OF_LABELS = ("evaluate", "compare", "stages")
_SCORING = ("evaluate", "retrieval", "compare")
_MEASURING = ("evaluate", "compare")
_EVALUATE = ("evaluate",)

MAIN = Group("what most people need", JOBS)
JOINING = Group("join the files", JOBS)
OUTPUT = Group("shape the output", _EVALUATE)
HIERARCHY = Group("say more of the hierarchy", _OF_LABELS)
MEASURES = Group("say more of the measures", _MEASURING)
FIELDS = Group("get your field's table", _MEASURING)
ERRORS = Group("find the cause of errors", _EVALUATE)
GROUPS = Group("score some labels, or each group", _MEASURING)
GATES = Group("exit with 1 if the scores are too low", _SCORING)
CHANCE = Group("tell a difference from chance", _SCORING)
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
    )
    measures: list[str] | None = declared(
        MAIN,
        "by name, such as lca_f1, map or ndcg@10",
        values.names,
        "A,B",
        flags=["--metrics"],
        jobs=_SCORING,
    )
    suite: str | None = choice(
        MAIN, "a field's own table", "caml|mimic|htc|xmc|mistakes|cafa|bioasq", jobs=_MEASURING
    )
    threshold: float | None = declared(
        MAIN, "predict the labels that score T or more", values.number, "T", jobs=_OF_LABELS
    )
    top_k: int | None = whole(MAIN, "predict each document's N best labels", jobs=_OF_LABELS)
    k: list[int | None] | None = declared(
        MAIN,
        "cut each ranked list after this many items, or 'all'",
        values.cuts,
        "K,K",
        flags=["-k"],
        jobs=RANKING.jobs,
    )
    errors: bool = switch(MAIN, "add the tree of scores, blame and kinds of error", jobs=_EVALUATE)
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
    format: str = choice(MAIN, "default: text", "|".join(FORMATS), default="text")
    output: str | None = file(MAIN, "write here, whole or not at all", flags=["-o", "--output"])

    missing: str = choice(
        JOINING,
        "true entries without a prediction count as misses (default), or are left out",
        "empty|skip",
        default="empty",
    )
    extra: str | None = choice(
        JOINING,
        "predictions without a truth; default: error, but skip for ranked lists",
        "error|skip|empty",
    )

    tex: bool = switch(OUTPUT, "add the per-class table in LaTeX", flags=["-t", "--tex"])
    match: str | None = choice(
        OUTPUT,
        "per class, any candidate may match (default for single truths), or whole sets",
        "any|set",
    )
    per_query: bool = switch(OUTPUT, "also give each query's values", jobs=("retrieval",))
    titles: str | None = file(OUTPUT, "'class title' rows, shown beside codes", jobs=_MEASURING)

    path_separator: str | None = declared(
        HIERARCHY, "labels are paths, such as A/a", values.separator, "SEP"
    )
    levels: bool = switch(HIERARCHY, "the label columns are the steps of one path")
    icd: bool = switch(HIERARCHY, "cut every ICD code to its category")
    unknown: str = choice(
        HIERARCHY,
        "labels outside the hierarchy: refused, counted as wrong, top-level, dropped, or under "
        "their prefix",
        "error|penalize|isolate|ignore|prefix",
        default="error",
    )
    spellings: str | None = file(HIERARCHY, "'spelling class' rows: other ways to write classes")
    match_titles: bool = switch(HIERARCHY, "accept a class's title or exact synonym as its label")
    ignore_case: bool = switch(HIERARCHY, "accept the classes in any letter case")
    child_first: bool | None = switch(HIERARCHY, "edges are 'child parent'", default=None)
    parent_first: bool = switch(HIERARCHY, "edges are 'parent child'")
    namespace: str | None = declared(HIERARCHY, "keep only this namespace of an OBO file")
    relations: list[str] | None = declared(
        HIERARCHY, "the OBO relations that are edges; default: is_a,part_of", values.names, "A,B"
    )
    hierarchy_type: str | None = choice(HIERARCHY, "how to read a Clus header", "tree|dag")
    cycles: str = choice(HIERARCHY, "refuse cycles, or fuse each", "error|merge", default="error")
    root: str | None = declared(
        HIERARCHY,
        "auto, a label, or none to count a single top class too",
        values.text_or_none,
        default="auto",
        takes_none=True,
    )

    average: str | None = choice(MEASURES, "of all that have one", "micro|samples|macro|weighted")
    propagate: str | None = choice(
        MEASURES, "scores up the hierarchy; default: max", "max|sum|fill|none", takes_none=True
    )
    coarse_truth: bool = switch(MEASURES, "cut predictions under a true label back to that label")
    tune_on: list[str] | None = declared(
        MEASURES,
        "pick the threshold on this development set",
        values.two_paths,
        ("TRUTH", "SCORES"),
        jobs=_EVALUATE,
    )

    by: str | None = declared(
        GROUPS, "a column of the truth, or 'id group' rows", values.path, "COLUMN|FILE"
    )
    by_label: str | None = declared(
        GROUPS,
        "by top class, by training count, or by 'label group' rows",
        values.path,
        "branch|frequency|FILE",
    )
    bins: list[int] | None = declared(
        GROUPS, "the greatest count of each group but the last; default: 0,50", values.bins, "N,N"
    )
    labels: str | None = file(GROUPS, "score only these classes, such as CAFA's terms of interest")

    train_counts: str | None = file(FIELDS, "'label count' rows, for PSP@k and groups by frequency")
    filter_pairs: str | None = file(FIELDS, "xmc: 'document label' rows to remove from the scores")
    n_train: int | None = whole(FIELDS, "xmc: the number of training samples")
    heights: str | None = file(FIELDS, "mistakes: 'class height' rows, in place of the tree's")
    ia: str | None = file(FIELDS, "cafa: 'term bits' rows, for the weighted figures")
    known: str | None = file(FIELDS, "cafa: 'protein term' rows that are not to be scored")
    norm: str | None = choice(FIELDS, "cafa: which proteins the means are over", "cafa|pred|gt")
    no_orphans: bool = switch(FIELDS, "cafa: leave out the terms without a parent")
    max_terms: int | None = whole(FIELDS, "cafa: a protein's limit in a namespace")
    threshold_step: float | None = declared(FIELDS, "cafa: default 0.01", values.step, "STEP")
    hemkit: bool = switch(FIELDS, "add BioASQ's sixteen official Task A figures", jobs=_EVALUATE)
    numbering: str | None = file(FIELDS, "bioasq: 'label number' rows, for HEMKit's measures")
    max_distance: int | None = declared(
        FIELDS,
        "bioasq: HEMKit's limit (default: 4), or none",
        values.distance,
        "N",
        default=4,
        takes_none=True,
    )

    depth: int | None = whole(ERRORS, "fold the tree to this depth")
    worst: int | None = whole(ERRORS, "fold the tree to its worst classes")
    top: int = whole(ERRORS, "rows in each table (default: 10)", default=10)
    explain: list[str] = declared(
        ERRORS, "show a document's node sets", values.texts, "ID", form="list"
    )

    require: list[values.Requirement] = declared(
        GATES, "such as 'lca_f1>=0.8'; may be repeated", values.requirements, "RULE", form="list"
    )
    fail_if_worse: bool = switch(
        GATES, "if a system is significantly worse than the first", jobs=("compare",)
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
    )
    filter_negative: str | None = declared(FILTER, "the class of that file that means 0")
    negative_label: str = declared(FILTER, "default: other", default="other")

    weka: bool = switch(WEKA, "the predictions are Weka output", flags=["-w", "--weka"])
    binary_weka: bool = switch(WEKA, "so is the filter", flags=_spelt("-bw", "binary_weka"))
    weka_header: str | None = file(WEKA, "an ARFF file that gives full class names, and ids")

    retrieval: bool = switch(
        RANKING, "the files are queries and their ranked items", jobs=("compare", "stages")
    )
    relevance_level: int | None = whole(RANKING, "the least relevant grade; default 1")
    denominator: str | None = choice(
        RANKING, "of average precision", "relevant|k|min", jobs=("retrieval", "compare")
    )
    bioasq_edition: int | None = whole(
        RANKING, "the official figures of that edition", jobs=("retrieval", "compare")
    )
    input_format: str | None = choice(
        RANKING,
        "by default, told from the files",
        "bioasq|trec|table",
        jobs=("retrieval", "compare"),
    )

    layout: PerFile = per_file(
        READING,
        f"{', '.join(LAYOUTS)}; of a hierarchy: {', '.join(HIERARCHY_LAYOUTS)}",
        values.one_of(*dict.fromkeys([*LAYOUTS, *HIERARCHY_LAYOUTS])),
        "NAME",
    )
    lines: bool = switch(READING, "no ids: aligned lines of labels between spaces", jobs=_OF_LABELS)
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
    parent_column: PerFile = per_file(READING, "a hierarchy's parents", values.texts, "COLUMN")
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
