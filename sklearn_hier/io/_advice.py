"""How a message names options: as keywords in Python, or however the caller spells them."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple


class Option(NamedTuple):
    name: str
    value: Any = ...  # an ellipsis leaves the value to the user
    path: Any = None  # the file that it is for; None for all files


class Offer(NamedTuple):
    """One way to settle a question, and the options that say so."""

    options: Sequence[Option]
    meaning: str


class Keywords:
    """Options as a Python call takes them. The command has a subclass for its flags."""

    between = ", "

    def spell(self, option: Option) -> str:
        name = option.name
        if name in ("true_column", "pred_column"):
            name = "label_column"
        if name == "weka_class":
            name = "target"
        return f"{name}=" if option.value is ... else f"{name}={option.value!r}"


SPELLING: ContextVar[Keywords] = ContextVar("spelling", default=Keywords())  # noqa: B039


def option(name: str, value: Any = ..., path: Any = None) -> str:
    """An option as its user would type it; with a `path`, for that file alone."""
    return SPELLING.get().spell(Option(name, value, path))


def with_offers(question: str, offers: Sequence[Offer]) -> str:
    """A message that ends in a line to paste for each offer."""
    spelling = SPELLING.get()
    lines = []
    for offer in offers:
        typed = dict.fromkeys(map(spelling.spell, offer.options))
        meaning = " ".join(offer.meaning.split())
        lines.append(f"    {spelling.between.join(typed)}  # {meaning}")
    return "\n".join([question, *dict.fromkeys(lines)])
