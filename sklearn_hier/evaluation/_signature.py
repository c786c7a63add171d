"""One line that says how scores were computed."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from sklearn_hier._tables import printable
from sklearn_hier._version import __version__


def signature(settings: Mapping[str, Any]) -> str:
    """The version and every setting that affects a number; those that are unset are left out."""
    parts = [
        key if value is True else f"{key}:{_value_or_hash(value)}"
        for key, value in settings.items()
        if value is not None and value is not False
    ]
    return printable(" | ".join([f"sklearn-hier {__version__}", *parts]))


def _value_or_hash(value: Any) -> Any:
    """A hash stands for a table or a list."""
    if hasattr(value, "items"):
        # Sorted, so that equal tables in another order give the same signature.
        value = sorted(map(ascii, value.items()))
    if not isinstance(value, list | np.ndarray):
        return value
    entries = value if isinstance(value, list) else value.tolist()
    return hashlib.sha256(ascii(entries).encode()).hexdigest()[:12]
