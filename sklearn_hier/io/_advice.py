"""How a message names an option: as a keyword in Python, or however the caller spells it."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

_KEYWORDS = {"true_column": "label_column", "pred_column": "label_column", "weka_class": "target"}


def _as_keyword(name: str, value: Any, path: Any) -> str:
    name = _KEYWORDS.get(name, name)
    return f"{name}=" if value is ... else f"{name}={value!r}"


SPELLING: ContextVar[Callable[[str, Any, Any], str]] = ContextVar("spelling", default=_as_keyword)


def option(name: str, value: Any = ..., path: Any = None) -> str:
    """An option as its user would type it; with a `path`, for that file alone."""
    return SPELLING.get()(name, value, path)
