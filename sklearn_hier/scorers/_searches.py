"""What happens to a scorer's error inside a search."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sklearn_hier.exceptions import UnknownLabelError


@contextmanager
def stopping_searches() -> Iterator[None]:
    """Make an unknown label end a search, which would otherwise pick its first candidate.

    scikit-learn turns a scorer's error into NaN and a warning that quotes the traceback. Such a
    label fails every candidate alike, so that one warning is made an error.
    """
    try:
        yield
    except UnknownLabelError:
        quoted = rf"(?s).*{UnknownLabelError.__module__}\.{UnknownLabelError.__name__}"
        warnings.filterwarnings("error", quoted, UserWarning, r"sklearn\.")
        raise
