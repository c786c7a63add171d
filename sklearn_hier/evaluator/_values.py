"""How the values of flags are read."""

from __future__ import annotations

import math
import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any


class Once(Action):
    """Refuses a second value, where argparse would silently keep only the last."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, flag: Any = None
    ) -> None:
        if self.dest in args.seen:
            hint = "; to set systems side by side, use 'compare'" * (self.dest == "prediction_file")
            parser.error(f"{flag} is given twice{hint}")
        args.seen.add(self.dest)
        # argparse drops "--" even from --path-separator=--.
        setattr(args, self.dest, "--" if value == [] else value)


class _PerFile(Action):
    """Takes VALUE for all files and FILE=VALUE for one, as a dict in which None is all."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, flag: Any = None
    ) -> None:
        path, _, text = value.rpartition("=")
        given = dict(getattr(args, self.dest))
        if (path or None) in given:
            parser.error(f"{flag} is given twice; to set it for one file, write {flag} FILE={text}")
        try:
            given[path or None] = self.const(text)
        except ArgumentTypeError as error:
            parser.error(f"argument {flag}: {error}")
        setattr(args, self.dest, given)


def per_file(convert: Callable[[str], Any], what: str) -> dict[str, Any]:
    return {"action": _PerFile, "const": convert, "default": {}, "metavar": f"[FILE=]{what}"}


def one_of(values: dict[str, Any], text: str) -> Any:
    if text not in values:
        raise ArgumentTypeError(f"{text!r} is not one of {', '.join(values)}")
    return values[text]


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ArgumentTypeError(f"{name!r} is not a known encoding; try cp1252 or utf-16") from None
    return name


def number(text: str) -> float:
    try:
        if not math.isnan(value := float(text)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number")


def separator(text: str) -> str:
    if not text:
        raise ArgumentTypeError("a separator cannot be empty")
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _whole_number(least: int, text: str) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
    return int(text)


natural, positive = partial(_whole_number, 0), partial(_whole_number, 1)


def distance(text: str) -> int | None:
    return None if text.lower() in ("none", "unlimited") else positive(text)


def cuts(text: str) -> list[int | None]:
    return list(dict.fromkeys(None if x == "all" else positive(x) for x in names(text) or [""]))


def step(text: str) -> float:
    if not 1e-5 <= number(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not between 0.00001 and 1")
    return float(text)


def names(text: str) -> list[str]:
    """The names between commas. Those inside brackets belong to a name's parameters."""
    names = map(str.strip, re.findall(r"(?:[^,(]|\([^()]*\)?)+", text))
    return list(dict.fromkeys(filter(None, names)))
