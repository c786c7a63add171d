"""Counts the labels outside the hierarchy that a system gave."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows, listed
from sklearn_hier._targets._prepared import Paired
from sklearn_hier._targets._unknown import check_known
from sklearn_hier._targets._vocabulary import tidied, to_matrix
from sklearn_hier._utils.arrays import keep_entries, pattern
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy


def unknown_given(system: Paired) -> scipy.sparse.csr_array:
    """The unknown labels that each sample has among its predictions or scores, over the codes."""
    vocabulary, output = system.truth.vocabulary, system.output
    codes, n_samples = vocabulary.codes[system.place + 1], len(system.truth.positions)
    if not vocabulary.unknown.any():
        return scipy.sparse.csr_array((n_samples, vocabulary.size), dtype=bool)
    if isinstance(output, LabelRows):
        given = system.matrix
    elif output.is_dense:
        columns = codes[vocabulary.unknown[codes]]
        indptr = np.arange(n_samples + 1) * len(columns)
        given = pattern(indptr, np.tile(columns, n_samples), vocabulary.size)
    else:
        given = to_matrix(output.matrix, codes, vocabulary.size)
    return tidied(keep_entries(given, vocabulary.unknown[given.indices]))


def counted_by_name(codes: np.ndarray, system: Paired) -> Counter[Label]:
    """How often each label occurs among some of the system's codes, the commonest first."""
    distinct, counts = np.unique(codes, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    labels = [system.truth.vocabulary.names[code] for code in distinct[order].tolist()]
    return Counter(dict(zip(labels, counts[order].tolist())))


class Outside(NamedTuple):
    """What some samples show of whether the hierarchy fits their labels."""

    counts: Counter[Label]  # of the unknown labels that the system gave
    knows_truth: bool  # some true label is a class
    knows_output: bool

    @classmethod
    def of(cls, system: Paired) -> Outside:
        truth, output = system.truth, system.output
        vocabulary = truth.vocabulary
        if isinstance(output, LabelRows):
            used = output.codes
        else:
            used = np.arange(len(output.names)) if output.is_dense else output.matrix.indices
        if not vocabulary.unknown.any():
            return cls(Counter(), len(truth.rows.codes) > 0, len(used) > 0)
        is_class = np.append(~vocabulary.unknown, False)  # Padding has the code -1.
        return cls(
            counted_by_name(unknown_given(system).indices, system),
            bool(is_class[vocabulary.codes[0]][truth.rows.codes].any()),
            bool(is_class[vocabulary.codes[system.place + 1]][used].any()),
        )

    def merged(self, other: Outside) -> Outside:
        return Outside(
            self.counts + other.counts,
            self.knows_truth or other.knows_truth,
            self.knows_output or other.knows_output,
        )

    def check_some_are_known(self, hierarchy: Hierarchy) -> None:
        """Labels of which none is a class are another way of writing them, and no wrong answers.

        Beside a known truth, one label throughout may well be an answer, such as "none".
        """
        if self.knows_output or len(self.counts) < (2 if self.knows_truth else 1):
            return
        labels = list(self.counts)
        check_known(hierarchy, labels, "The prediction", "isolate")  # Their type may be the cause.
        raise UnknownLabelError(
            f"No predicted label is in the hierarchy: it has {listed(hierarchy.labels[-3:])}, and "
            f"they are {listed(labels, 3)}. Check that the two belong together. If these are "
            "titles or other spellings, see Hierarchy.with_spellings.",
            labels,
        )
