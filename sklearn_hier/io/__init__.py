"""Readers and writers: files in, plain data out. docs/files.md describes the formats.

Every reader takes ``encoding``, reads ``.gz`` files and ``"-"`` for standard input, and raises
`FileFormatError` for a file that it cannot read. Rows that it passes over are logged as warnings.
"""

from sklearn_hier.io._arff_load import load_arff
from sklearn_hier.io._arff_write import write_arff
from sklearn_hier.io._bioasq import read_bioasq
from sklearn_hier.io._hierarchies import read_hierarchy
from sklearn_hier.io._label_files import read_labels
from sklearn_hier.io._numbering import read_numbering
from sklearn_hier.io._trec import read_trec_qrels, read_trec_run
from sklearn_hier.io._weka import WekaPredictions, read_weka_predictions

__all__ = [
    "WekaPredictions",
    "load_arff",
    "read_bioasq",
    "read_hierarchy",
    "read_labels",
    "read_numbering",
    "read_trec_qrels",
    "read_trec_run",
    "read_weka_predictions",
    "write_arff",
]
