"""Completes docstrings with the text of shared parameters, so that each `help()` stands alone."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from sklearn_hier._parameters import PARAMETERS, REQUIRED, Parameter

Documented = TypeVar("Documented")
_wrapped = cache(textwrap.TextWrapper(88, "    ", "    ").fill)
_HEADING = "Parameters\n----------\n"


def documented(item: Documented) -> Documented:
    """Describe every parameter of a function or class that its docstring leaves out."""
    complete(item, PARAMETERS)
    return item


def complete(item: Any, shared: Mapping[str, Parameter]) -> None:
    """Rewrite the Parameters section in the order of the signature."""
    if not item.__doc__:  # python -OO
        return
    summary, *sections = re.split(r"\n\n(?=[A-Z][\w ]+\n-{3,}\n)", inspect.cleandoc(item.__doc__))
    written = {}
    if sections and sections[0].startswith(_HEADING):
        entries = re.split(r"\n(?=\S)", sections.pop(0).removeprefix(_HEADING))
        written = {entry.split()[0].lstrip("*"): entry for entry in entries}
    signature = inspect.signature(item.__init__ if isinstance(item, type) else item)  # type: ignore[misc]
    entries = [
        written.get(name) or _entry(parameter, shared[name])
        for name, parameter in signature.parameters.items()
        if name not in ("self", "cls")
    ]
    item.__doc__ = "\n\n".join([summary, _HEADING + "\n".join(entries), *sections]) + "\n"


def _entry(argument: inspect.Parameter, parameter: Parameter) -> str:
    if argument.default is REQUIRED:
        ending = ""
    elif argument.default is None:
        ending = ", optional"
    else:
        ending = f", default={argument.default!r}".replace("'", '"')
    stars = "**" if argument.kind is argument.VAR_KEYWORD else ""
    return f"{stars}{argument.name} : {parameter.kind}{ending}\n{_wrapped(parameter.text)}"
