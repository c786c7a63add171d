"""Files of labels or of scores, as plain data."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import check_choice, listed, plain_list
from sklearn_hier._targets._queries import Judged
from sklearn_hier._utils.arrays import places_in_rows, row_offsets
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._join import scores_at
from sklearn_hier.io._records import Records
from sklearn_hier.io._source import FilePath, Source, as_names
from sklearn_hier.io.fields._ranked import distinct_by_rank
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.io.tables._read import read_alone, read_together

Names = str | Sequence[str]


class LabelFile(dict[str, tuple[str, ...] | None]):
    """A dict from id to labels, in file order."""

    path: FilePath


class ScoreFile(NamedTuple):
    """A row of `scores` for each of `ids`, and a column for each of `classes`."""

    ids: list[str]
    classes: list[str]
    scores: Any


def _read(
    path: FilePath, other: FilePath | None, hierarchy: Hierarchy | None, **options: Any
) -> Records:
    """A file's records. Another file of the same evaluation, and a hierarchy, are evidence."""
    for name in ("id_column", "label_column", "score_column"):
        options[name] = as_names(options.get(name, ()))
    if options["classes"] is not None:
        options["classes"] = list(map(str, plain_list(options["classes"], "classes")))
    table, beside = open_source(Source(path, alone=True, **options)), None
    if other is not None:
        beside = open_source(Source(other, encoding=options["encoding"], lines=options["lines"]))
    records = read_alone(table, beside, hierarchy or ())
    if records.account.passed_over:
        records.source.note(None, f"passed over: {listed(records.account.passed_over)}.")
    return records


@documented
def read_labels(
    path: FilePath,
    *,
    other: FilePath | None = None,
    hierarchy: Hierarchy | None = None,
    sheet: str | int | None = None,
    lines: bool = False,
    delimiter: str | None = None,
    skip_rows: int | None = None,
    label_separator: str | None = None,
    header: bool | str | None = None,
    repeated: str = "merge",
    layout: str | None = None,
    id_column: Names = (),
    label_column: Names = (),
    score_column: Names = (),
    levels: bool = False,
    missing_marks: str | None = None,
    blank_cells: int | None = None,
    uncertain_cells: int | None = None,
    classes: Sequence[str] | None = None,
    encoding: str = "utf-8",
) -> LabelFile:
    """Read each document's labels from a table, JSON, Parquet, xlsx, NumPy or ARFF file.

    Parameters
    ----------
    other : path, optional
        Another file on the same documents, such as the truth of this run. Its ids and labels show
        which columns of this file hold those.
    hierarchy : Hierarchy, optional
        Its classes show which cells are labels.
    sheet : str or int, optional
        Which sheet of a workbook to read: its name, or its number from 1.
    skip_rows : int, optional
        How many lines at the top are neither the header nor data.
    score_column : str, optional
        The column of the labels' grades, of which 1 or more is true; or of their ranks.
    missing_marks : {"labels", "empty", "unlabelled"}, optional
        What a mark such as "NA" or "-" means where it stands in place of a document's labels.
    blank_cells : {0, 1}, optional
        What a blank cell of a 0/1 matrix counts as.
    uncertain_cells : {0, 1}, optional
        What a -1 in a 0/1 matrix counts as.
    repeated : {"merge", "error"}, default="merge"
        What rows with the same id and different labels mean: one label set, or a mistake.
    levels : bool, default=False
        The label columns are the steps of one path, which are joined by " > ".

    Returns
    -------
    dict
        From id to a tuple of labels, or to None where the label is "?" or null. All are text, as
        typed. Without ids, documents are numbered from 1.

    See Also
    --------
    read_scores : For a file of scores.
    join_by_id : Lines up a truth with predictions.

    Examples
    --------
    >>> from sklearn_hier.io import read_labels
    >>> read_labels("examples/files/truth.tsv")["5121"]
    ('Asthma',)
    """
    check_choice("repeated", repeated, ("merge", "error"))
    records = _read(
        path,
        other,
        hierarchy,
        is_truth=repeated == "merge",
        sheet=None if sheet is None else str(sheet),
        lines=lines,
        delimiter=delimiter,
        skip_rows=skip_rows,
        label_separator=label_separator,
        header=header,
        layout=layout,
        id_column=id_column,
        label_column=label_column,
        score_column=score_column,
        levels=levels,
        missing_marks=missing_marks,
        blank_cells=blank_cells,
        uncertain_cells=uncertain_cells,
        classes=classes,
        encoding=encoding,
    )
    if not records.has_labels:
        raise records.error(0, "this file holds scores. Read it with read_scores.")
    if repeated == "error" and records.layout.startswith("long") and layout != "long":
        document = int(np.bincount(records.owners).argmax())
        reason = f"the id {records.keys[document]!r} is repeated with other labels."
        raise records.error(document, f"{reason} Give each id one row.")
    result = LabelFile(records.as_dict())
    result.path = path
    return result


@documented
def read_scores(
    path: FilePath,
    *,
    other: FilePath | None = None,
    hierarchy: Hierarchy | None = None,
    sheet: str | int | None = None,
    lines: bool = False,
    delimiter: str | None = None,
    skip_rows: int | None = None,
    label_separator: str | None = None,
    header: bool | str | None = None,
    layout: str | None = None,
    id_column: Names = (),
    label_column: Names = (),
    score_column: Names = (),
    classes: Sequence[str] | None = None,
    encoding: str = "utf-8",
) -> ScoreFile:
    """Read a matrix of scores, (id, label, score) rows, pairs, or Weka's distributions.

    Parameters
    ----------
    other : path, optional
        Another file on the same documents, such as the truth. Its ids and labels show which
        columns of this file hold those.
    hierarchy : Hierarchy, optional
        Its classes show which cells are labels.
    sheet : str or int, optional
        Which sheet of a workbook to read: its name, or its number from 1.
    skip_rows : int, optional
        How many lines at the top are neither the header nor data.
    score_column : str or list of str, optional
        The column of the labels' scores; or, without `label_column`, one for each class.

    Returns
    -------
    ids : list of str
        Without ids, documents are numbered from 1. One that has "?" for its answer is left out.
    classes : list of str
        The label of each column.
    scores : ndarray or CSR array of shape (n_ids, n_classes)
        Sparse if the file lists only some scores.
        Ranks become the scores 1, 1/2, 1/3 and so on.

    See Also
    --------
    read_labels : For the truth.

    Examples
    --------
    >>> from sklearn_hier.io import read_scores
    >>> ids, classes, scores = read_scores("examples/files/scores.tsv")
    >>> ids[0], classes[0], float(scores[0, 0])
    ('380770', 'other', 0.9)
    """
    records = _read(
        path,
        other,
        hierarchy,
        wants_scores=True,
        sheet=None if sheet is None else str(sheet),
        lines=lines,
        delimiter=delimiter,
        skip_rows=skip_rows,
        label_separator=label_separator,
        header=header,
        layout=layout,
        id_column=id_column,
        label_column=label_column,
        score_column=score_column,
        classes=classes,
        encoding=encoding,
    )
    if records.layout.startswith("ranks"):  # its entries are in the order of their ranks
        records.values = 1 / (1 + places_in_rows(row_offsets(records.owners)))
    if not records.has_scores:
        raise records.error(
            0, f"it has no scores; its layout is {records.layout}. See read_labels."
        )
    answered = np.flatnonzero(~records.absent)
    table = scores_at(records, answered)
    return ScoreFile(records.keys.gather(answered).to_list(), table.names, table.matrix)


@documented
def read_trec_run(path: FilePath, *, encoding: str = "utf-8") -> dict[str, list[str]]:
    """Read ``query Q0 document rank score tag`` rows into a ranked list for each query.

    As in trec_eval the rank is ignored: documents are ordered by falling score, then by falling
    id. A repeated document keeps its best score.

    Returns
    -------
    dict
        From query to its documents, best first.

    See Also
    --------
    read_trec_qrels : The judgements.

    Examples
    --------
    >>> from sklearn_hier.io import read_trec_run
    >>> read_trec_run("examples/files/run.trec")
    {'q1': ['d2', 'd1'], 'q2': ['d3']}
    """
    (run,) = read_together(
        [open_source(Source(path, ranked=True, layout="trec", encoding=encoding))]
    )
    # The lists are all made before they are filled, or the garbage collector would search them.
    ranked: dict[str, list[str]] = {query: [] for query in run.keys.to_list()}
    order = distinct_by_rank(run)
    items = run.items.rechunk().gather(order).to_list()
    bounds = row_offsets(run.owners[order]).tolist()
    for own, start, stop in zip(ranked.values(), bounds, bounds[1:]):
        own += items[start:stop]
    return ranked


@documented
def read_trec_qrels(
    path: FilePath, *, relevance_level: float = 1, encoding: str = "utf-8"
) -> dict[str, set[str]]:
    """Read ``query iteration document relevance`` rows.

    Parameters
    ----------
    relevance_level : int, default=1
        The lowest grade that is relevant.

    Returns
    -------
    dict
        From query to the set of its relevant documents, which may be empty. The sets keep
        their grades for `mean_ndcg`.

    See Also
    --------
    read_trec_run : A system's answers.

    Examples
    --------
    >>> from sklearn_hier.io import read_trec_qrels
    >>> read_trec_qrels("examples/files/qrels.trec")
    {'q1': {'d1'}, 'q2': {'d3'}}
    """
    source = Source(path, True, True, encoding, layout="trec", relevance_level=relevance_level)
    (records,) = read_together([open_source(source)])
    assert records.grades is not None
    items, grades = records.items.to_list(), records.grades.tolist()
    is_relevant = (records.grades >= relevance_level).tolist()
    bounds = row_offsets(records.owners, len(records)).tolist()
    result: dict[str, set[str]] = {}
    for query, own in zip(records.keys.to_list(), map(slice, bounds, bounds[1:])):
        judged = result[query] = Judged(itertools.compress(items[own], is_relevant[own]))
        judged.grades = dict(zip(items[own], grades[own]))
    return result
