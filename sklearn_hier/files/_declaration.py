"""What is declared of an option, once, for both its keyword and its flag."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

from sklearn_hier.files import _values as values


class Group(NamedTuple):
    """Options that serve one purpose."""

    title: str
    jobs: Sequence[str]


class Declaration(NamedTuple):
    group: Group
    help: str
    read: Callable[[Any], Any]  # gives the value its form, or raises ValueError
    metavar: Any  # what stands for the value in --help; None for a flag without one
    flags: Sequence[str]  # if they are not just the keyword with dashes
    jobs: Sequence[str]
    form: str  # "value", "switch", "count", "list" (of repeats) or "per file"
    takes_none: bool  # so None is a value, and does not stand for the default

    def flags_for(self, name: str) -> Sequence[str]:
        return self.flags or [f"--{name.replace('_', '-')}"]

    def value_of(self, given: Any) -> Any:
        if self.form != "per file":
            return self.read(given)
        by_file = given if isinstance(given, Mapping) else {None: given}
        return {
            None if path is None else values.path(path): self.read(value)
            for path, value in by_file.items()
        }


def declared(
    group: Group,
    help: str,
    read: Callable[[Any], Any] = str,
    metavar: Any = "NAME",
    *,
    default: Any = None,
    flags: Sequence[str] = (),
    jobs: Sequence[str] = (),
    form: str = "value",
    takes_none: bool = False,
) -> Any:
    """A field of `Options`."""
    about = Declaration(group, help, read, metavar, flags, jobs or group.jobs, form, takes_none)
    metadata = {"declaration": about}
    if form in ("list", "per file"):
        return field(default_factory=list if form == "list" else dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def switch(group: Group, help: str, default: Any = False, **more: Any) -> Any:
    return declared(group, help, values.switch, None, default=default, form="switch", **more)


def choice(group: Group, help: str, choices: str, **more: Any) -> Any:
    """`choices` has bars between them."""
    return declared(group, help, values.one_of(*choices.split("|")), choices, **more)


def file(group: Group, help: str, **more: Any) -> Any:
    return declared(group, help, values.path, "FILE", **more)


def whole(group: Group, help: str, **more: Any) -> Any:
    return declared(group, help, values.positive, "N", **more)


def per_file(group: Group, help: str, read: Callable[[Any], Any], metavar: str) -> Any:
    """Its value is a dict from a file's path, or from None for all the others."""
    return declared(group, help, read, f"[FILE=]{metavar}", form="per file")
