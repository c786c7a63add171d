"""How a message names options: as keywords in Python, or however the caller spells them."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

_KEYWORDS = {"true_column": "label_column", "pred_column": "label_column", "weka_class": "target"}


class Option(NamedTuple):
    name: str
    value: Any = ...  # an ellipsis leaves the value to the user
    path: Any = None  # the file that it is for; None for all files


class Offer(NamedTuple):
    """One way to settle a question, and the options that say so."""

    options: Sequence[Option]
    meaning: str


class Keywords:
    """Options as the functions of `io` take them. The jobs on files have their own spellings."""

    def spell(self, options: Sequence[Option]) -> str:
        values = {_KEYWORDS.get(name, name): value for name, value, _ in options}
        return ", ".join(
            f"{name}=" if value is ... else f"{name}={value!r}" for name, value in values.items()
        )


SPELLING: ContextVar[Keywords] = ContextVar("spelling", default=Keywords())  # noqa: B039


def option(name: str, value: Any = ..., path: Any = None) -> str:
    """An option as its user would type it; with a `path`, for that file alone."""
    return SPELLING.get().spell([Option(name, value, path)])


def with_offers(question: str, offers: Sequence[Offer]) -> str:
    """A message that ends in a line to paste for each offer."""
    spelling = SPELLING.get()
    lines = []
    for offer in offers:
        meaning = " ".join(offer.meaning.split())
        lines.append(f"    {spelling.spell(offer.options)}  # {meaning}")
    return "\n".join([question, *dict.fromkeys(lines)])
