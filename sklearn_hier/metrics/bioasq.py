"""BioASQ's own measures: the flat ones of Task A, and those of Task B's snippets.

The aim is to match the official tools, so their conventions hold even where ours differ. 0 over 0
is 0, without a warning. Macro precision is over the classes that are predicted, and macro recall
and F are over those that are true.
"""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sklearn_hier._targets import LabelSets
from sklearn_hier.evaluation import CHOSEN_LABELS, Measure, Takes, function
from sklearn_hier.evaluation.tally import Tally, divide, mean_tally
from sklearn_hier.metrics._reduce import PARTS, Averages, harmonic_mean, scores_of, split_counts
from sklearn_hier.metrics.flat import given_sets
from sklearn_hier.metrics.retrieval import divisor

if TYPE_CHECKING:
    from sklearn_hier.io.fields._bioasq import Snippet


# --------------------------------------------------------------------------------------------------
# The ten flat measures of BioASQ's Task A.
# --------------------------------------------------------------------------------------------------


FIGURES = ("accuracy", "EbP", "EbR", "EbF", "MaP", "MaR", "MaF", "MiP", "MiR", "MiF")


def _macro(part: str, sums: np.ndarray) -> np.ndarray:
    counts = split_counts(sums)
    counted = (counts.n_pred if part == "precision" else counts.n_true) > 0
    return divide((scores_of(counts)[part] * counted).sum(axis=-1), counted.sum(axis=-1), 0)


@function(CHOSEN_LABELS)
def bioasq_flat_scores(data: LabelSets) -> dict[str, Tally]:
    """Jaccard accuracy, and example-based (Eb), macro (Ma) and micro (Mi) P, R and F.

    As in BioASQ's evaluator, MaP is a mean over the labels that were predicted, and MaR and MaF
    over those in the truth.

    Returns
    -------
    dict
        With the keys "accuracy", and "EbP" to "MiF".

    See Also
    --------
    hemkit_scores : The other six figures of Task A.

    Examples
    --------
    >>> from sklearn_hier import bioasq_flat_scores
    >>> bioasq_flat_scores([{"a", "b"}], [{"a"}])
    {'accuracy': 0.5, 'EbP': 1.0, 'EbR': 0.5, 'EbF': 0.666..., 'MaP': 1.0, 'MaR': 0.5, ...}
    """
    # The other labels are gone already. Those chosen need no order, and count only if they occur.
    sets = given_sets(data._replace(chosen=None))
    overlap, n_true, n_pred = sets.counts
    jaccard = mean_tally(divide(overlap, n_true + n_pred - overlap, 0))
    example_based = Averages(sets, average="samples", zero_division=0).all_three()
    macro = [Tally(sets.by_class, partial(_macro, part), ignores_absent=True) for part in PARTS]
    micro = Averages(sets, average="micro", zero_division=0).all_three()
    return dict(zip(FIGURES, [jaccard, *example_based, *macro, *micro], strict=True))


# --------------------------------------------------------------------------------------------------
# BioASQ's measures of snippets, with the quirks on which its published figures depend.
# --------------------------------------------------------------------------------------------------


class SnippetAnswers:
    """Each question's gold snippets and those of a run; measures keep more in `derived`."""

    def __init__(self, gold: list[list[Snippet]], run: list[list[Snippet]]) -> None:
        self.gold, self.run, self.counted = gold, run, np.ones(len(gold), dtype=bool)
        self.derived: dict[Any, Any] = {}


class SnippetScores(NamedTuple):
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    average_precision: np.ndarray  # NaN where it is 0 over 0


def _shared_characters(a: Snippet, b: Snippet) -> int:
    """Both offsets are taken to be included."""
    return max(min(a.last, b.last) - max(a.first, b.first) + 1, 0)


def _merged_snippets(snippets: list[Snippet]) -> list[Snippet]:
    """Those that share a position become their union, at the rank of the earliest."""
    merged: dict[int, Snippet] = {}  # by rank
    ranks_in: dict[tuple[str, str, str], list[int]] = defaultdict(list)  # each part of a document
    for rank, snippet in enumerate(snippets):
        ranks = ranks_in[snippet.document, snippet.begin, snippet.end]
        met = [other for other in ranks if _shared_characters(merged[other], snippet)]
        if not met:
            ranks.append(rank)
            merged[rank] = snippet
            continue
        members = [snippet, *(merged[other] for other in met)]
        merged[met[0]] = snippet._replace(
            first=min(member.first for member in members),
            last=max(member.last for member in members),
        )
        for other in met[1:]:
            ranks.remove(other)
            del merged[other]
    return list(merged.values())


def _overlap(found: Snippet, wanted: Snippet) -> int:
    """The characters in common. The official tool also matches the section "0" with "abstract"."""
    same_sections = found.begin == wanted.begin and found.end == wanted.end
    if same_sections or (found.begin == "0" and wanted.begin == "abstract"):
        return _shared_characters(found, wanted)
    return 0


def _document_number(address: str) -> str:
    """The last part between slashes that is not empty."""
    return address.rstrip("/").rpartition("/")[2]


def _question_sums(gold: list[Snippet], run: list[Snippet]) -> tuple[float, ...]:
    """The overlap, both sides' sizes, the summed precisions, and the number of gold snippets."""
    overlap = overlap_by_address = size = precisions = 0.0
    by_number: dict[str, list[Snippet]] = defaultdict(list)
    for wanted in gold:
        by_number[_document_number(wanted.document)].append(wanted)
    addresses = {wanted.document for wanted in gold}
    for found in run:
        # Precision and recall match documents by number, but average precision by whole address.
        for wanted in by_number[_document_number(found.document)]:
            shared = _overlap(found, wanted)
            overlap += shared
            if wanted.document == found.document:
                overlap_by_address += shared
        size += found.last - found.first + 1
        if found.document in addresses and size:  # It counts whether or not this snippet overlaps.
            precisions += overlap_by_address / size
    gold_size = sum(wanted.last - wanted.first + 1 for wanted in gold)
    return overlap, size, gold_size, precisions, len(gold)


def _per_question(
    data: SnippetAnswers, *, k: int | None, denominator: str, denominator_k: int | None
) -> SnippetScores:
    sums = [
        _question_sums(_merged_snippets(gold), _merged_snippets(run[:k]))
        for gold, run in zip(data.gold, data.run)
    ]
    overlap, size, gold_size, precisions, n_gold = np.array(sums).T
    precision, recall = divide(overlap, size, 0), divide(overlap, gold_size, 0)
    average = divide(precisions, divisor(n_gold, denominator, denominator_k), np.nan)
    return SnippetScores(precision, recall, harmonic_mean(precision, recall), average)


def _zero_or_exp(mean: np.ndarray) -> np.ndarray:
    return np.where(mean == 0, 0, np.exp(mean))


def _snippet_gmap(scores: SnippetScores, *, epsilon: float) -> Tally:
    logarithms = np.nan_to_num(np.log(scores.average_precision + epsilon))
    return mean_tally(logarithms).mapped(_zero_or_exp).within(0)


QUESTIONS = Takes("ranked", (_per_question,))
_FORMULAS: dict[str, Any] = {
    "precision": lambda scores: mean_tally(scores.precision),
    "recall": lambda scores: mean_tally(scores.recall),
    "f1": lambda scores: mean_tally(scores.f1),
    # The official average precision of snippets can exceed 1.
    "map": lambda scores: mean_tally(np.nan_to_num(scores.average_precision)).within(0),
    "gmap": _snippet_gmap,
}
MEASURES = {name: Measure(name, QUESTIONS.then(formula)) for name, formula in _FORMULAS.items()}
