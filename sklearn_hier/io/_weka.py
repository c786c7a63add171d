"""What `read_weka_predictions` returns. Stored pickles name this module."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np


@dataclass
class WekaPredictions:
    """One entry a row, in file order.

    Parameters
    ----------
    ids : list of str or None
        None if the file has none. This and the other parameters are attributes.
    y_true : list of str
        The actual classes, with None for Weka's ``?``.
    y_pred : list of str
        The predicted classes, likewise.
    y_score : ndarray of shape (n_rows, n_classes) or None
        The distributions, if Weka printed them.
    classes : list of str
        In Weka's order. Two names that were cut to the same text end in their index, and a
        class that the file never names is called "(class N)".
    lines : list of int
        Each row's line in the file.
    cut_classes : set of str
        The classes whose names Weka 3.6 may have cut.

    See Also
    --------
    read_weka_predictions : Returns this.

    Examples
    --------
    >>> from sklearn_hier.io import read_weka_predictions
    >>> weka = read_weka_predictions("examples/files/weka.txt")
    >>> weka.ids[0], weka.y_pred[0]
    ('380770', 'other')
    """

    ids: list[str] | None
    y_true: list[str | None]
    y_pred: list[str | None]
    y_score: np.ndarray | None
    classes: list[str]
    lines: list[int] = field(repr=False)
    cut_classes: set[str] = field(default_factory=set)
