"""How the value of an option is read, whether it was typed as text or passed from Python.

Each function gives the value in its one form, or raises a ValueError, before which the job puts the
option's name. Like `_options.py`, this module loads only the standard library.
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from sklearn_hier._stored import keep_former_names


def switch(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"expected True or False, but got {value!r}")
    return bool(value)


def path(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"expected the path of a file, but got {value!r:.60}")
    return os.fspath(value)


def paths(value: Any) -> list[str]:
    """One path, or several. None stands for a place in the list that has no file."""
    if isinstance(value, list | tuple):
        return ["none" if item is None else path(item) for item in value]
    return [path(value)]


def named_paths(value: Any) -> list[tuple[str | None, str]]:
    """The path of each run, with the name of its system if that was given."""
    if not isinstance(value, Mapping):
        return list(map(_name_and_path, paths(value)))
    found: list[tuple[str | None, str]] = []
    for name, given in value.items():
        runs = paths(given["runs"] if isinstance(given, Mapping) and "runs" in given else given)
        if not runs:
            raise ValueError(f"{name!r} has no file")
        found += [(str(name), run) for run in runs]
    return found


def _name_and_path(text: str) -> tuple[str | None, str]:
    """NAME=FILE, unless there is a file of that whole name, as there may be of lr=0.1.tsv."""
    if not os.path.exists(text):
        for sign in re.finditer("(?<=.)=", text):
            name, rest = text[: sign.start()], text[sign.end() :]
            if rest == "-" or os.path.exists(rest):
                return name, rest
    return None, text


def share(value: Any) -> float:
    found = number(value)
    if not 0 < found < 1:
        raise ValueError(f"expected a number between 0 and 1, such as 0.95, but got {value!r}")
    return found


def two_paths(value: Any) -> list[str]:
    found = paths(value)
    if len(found) != 2:
        raise ValueError("expected the paths of a truth and of scores")
    return found


def path_or_hierarchy(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return path(value)
    from sklearn_hier.hierarchy import as_hierarchy  # only now, so that --help need not wait

    return as_hierarchy(value)


def texts(value: Any) -> list[str]:
    return list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]


def text_or_none(value: Any) -> str | None:
    return None if str(value).lower() == "none" else str(value)


def one_of(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        text = "none" if value is None else str(value)
        if text not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return text

    return read


def zero_or_one(value: Any) -> int:
    return int(one_of("0", "1")(value))


def header(value: Any) -> bool | str:
    if isinstance(value, bool):
        return value
    answers: Mapping[str, bool | str] = {"yes": True, "no": False, "row-names": "row-names"}
    return answers[one_of(*answers)(value)]


def encoding(name: Any) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError, TypeError):
        raise ValueError(f"{name!r} is not a known encoding; try cp1252 or utf-16") from None
    return name


def number(value: Any) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError):
        result = math.nan
    if math.isnan(result):
        raise ValueError(f"{value!r} is not a number")
    return result


def separator(text: Any) -> str:
    if not isinstance(text, str) or not text:
        raise ValueError("a separator must be text, and cannot be empty")
    return {"tab": "\t", "\\t": "\t", "space": " ", "newline": "\n"}.get(text, text)


def natural(value: Any, least: int = 0) -> int:
    if not str(value).isdecimal() or int(value) < least:
        raise ValueError(f"{value!r} is not a whole number of {least} or more")
    return int(value)


def positive(value: Any) -> int:
    return natural(value, least=1)


def count(value: Any) -> int:
    """How often a flag was given, for which True stands for once."""
    return int(value) if isinstance(value, bool) else natural(value)


def distance(value: Any) -> int | None:
    return None if str(value).lower() in ("none", "unlimited") else positive(value)


def step(value: Any) -> float:
    if not 1e-5 <= number(value) < 1:
        raise ValueError(f"{value!r} is not between 0.00001 and 1")
    return float(value)


def names(value: Any) -> list[str]:
    """A list, or the names between commas. Commas inside brackets part a name's parameters."""
    if isinstance(value, str):
        value = re.findall(r"(?:[^,(]|\([^()]*\)?)+", value)
    stripped = [name.strip() for name in texts(value)]
    return list(dict.fromkeys(name for name in stripped if name))


def cuts(value: Any) -> list[int | None]:
    """The lengths at which lists are cut. None leaves them whole."""
    given = names(value) or [""]
    return list(dict.fromkeys(None if cut in ("all", "None") else positive(cut) for cut in given))


def bins(value: Any) -> list[int]:
    return list(map(natural, names(value) or [""]))


def requirements(value: Any) -> list[str]:
    from sklearn_hier.report import _gates  # only now, so that --help need not wait for NumPy

    _gates.requirements(texts(value))  # so that a slip is told before any file is read
    return texts(value)


keep_former_names(__name__)
