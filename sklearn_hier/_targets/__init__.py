"""Every accepted form of ``y`` becomes a sparse matrix over node numbers, here and nowhere else.

A `Reader` turns arguments into a `Batch` of named labels and scores. A `Truth` numbers those
labels once, and each system's output is `Paired` with it.
"""

from sklearn_hier._targets._batch import Batch
from sklearn_hier._targets._forms import Target
from sklearn_hier._targets._prepared import (
    LabelSets,
    Paired,
    ScoredColumns,
    ScoredNodes,
    Truth,
    as_nodes,
    encode_pair,
    encode_target,
    read_system,
)
from sklearn_hier._targets._queries import Rankings
from sklearn_hier._targets._reader import Reader, without_unassigned
from sklearn_hier._targets._scores import RankedLists, ScoreTable
from sklearn_hier._targets._vocabulary import (
    Vocabulary,
    check_hierarchy,
    check_known,
    find_nodes,
    tidied,
    to_matrix,
    unknown_labels,
    wants_paths,
)
