"""How messages name options: as flags for the command, and as keywords for Python.

The readers in `io` name options without knowing who called them. The command or the job sets
`SPELLING` to one of these classes, so that advice can be pasted where the call was typed.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from typing import Any

from sklearn_hier.files._options import DECLARATIONS
from sklearn_hier.io._source import Keywords, Option, option

#: The options that the readers know by another name.
_OF_READERS = {"literal": "literal_labels", "run": "predictions", "weka_class": "true_column"}
_SPACES = {"\t": "tab", " ": "space", "\n": "newline"}


class JobKeywords(Keywords):
    """Options as the functions of `files` take them. Those for single files go into a dict."""

    def spell(self, options: Sequence[Option]) -> str:
        values: dict[str, Any] = {}
        for name, value, path in options:
            name = _OF_READERS.get(name, name)
            if path is None or value is ...:
                values[name] = value
            else:
                values.setdefault(name, {})[os.fspath(path)] = value
        return ", ".join(
            f"{name}=" if value is ... else f"{name}={value!r}" for name, value in values.items()
        )


class Flags(Keywords):
    """Options as they are typed on the command line."""

    def spell(self, options: Sequence[Option]) -> str:
        return shlex.join(as_arguments(options))


def as_arguments(options: Sequence[Option]) -> list[str]:
    """The command's arguments for some options, of which each is given once."""
    distinct = dict.fromkeys(map(_as_flag_and_value, options))
    return [argument for arguments in distinct for argument in arguments]


def _as_flag_and_value(given: Option) -> tuple[str, ...]:
    name, value = _OF_READERS.get(given.name, given.name), given.value
    if name == "child_first" and value is False:
        name, value = "parent_first", True
    declaration = DECLARATIONS[name]
    flag = declaration.flags_for(name)[0]
    if value is ... or declaration.form == "switch":
        return (flag,)
    if isinstance(value, bool):
        value = "yes" if value else "no"
    text = _SPACES.get(value, str(value))
    if given.path is not None:
        text = f"{os.fspath(given.path)}={text}"
    return (f"{flag}={text}",) if text.startswith("-") else (flag, text)


class _Named:
    def __init__(self, name: str) -> None:
        self.name = name

    def __format__(self, value: str) -> str:
        return option(self.name, value or ...)


def spelt(text: str) -> str:
    """A message in which each {option} or {option:value} is written as its reader would type it."""
    return text.format_map({name: _Named(name) for name in DECLARATIONS})
