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


class PerFile(Action):
    """Gathers VALUE, which is for all files, and FILE=VALUE. `const` reads a value."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, flag: Any = None
    ) -> None:
        setattr(args, self.dest, [*getattr(args, self.dest), "--" if value == [] else value])

    def by_file(self, texts: list[str], paths: list[str]) -> dict[str | None, Any]:
        """The value for each file that is named, and under None the one for all the others."""
        flag = self.option_strings[0]
        values: dict[str | None, Any] = {}
        for text in texts:
            named = [path for path in paths if text.startswith(f"{path}=")]
            path = max(named, key=len, default=None)
            if path is None and self.const is not columns and re.match(r".*\w.*=.", text):
                raise ArgumentTypeError(f"{text.partition('=')[0]} is none of the input files")
            own = text if path is None else text[len(path) + 1 :]
            value = self.const(own)
            if self.const is columns:
                values[path] = [*values.get(path, ()), *value]
            elif values.setdefault(path, value) != value:
                raise ArgumentTypeError(f"it is given twice; for one file, write {flag} FILE={own}")
        return values


def per_file(convert: Callable[[str], Any], what: str) -> dict[str, Any]:
    return {"action": PerFile, "const": convert, "default": [], "metavar": f"[FILE=]{what}"}


def columns(text: str) -> list[str]:
    return [text]


def choice(values: dict[str, Any]) -> dict[str, Any]:
    return per_file(partial(one_of, values), "|".join(values))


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
