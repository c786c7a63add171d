"""What a suite is: one field's table of results, as a declaration over the measures."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from sklearn_hier._parameters import checked
from sklearn_hier.evaluation._measure import Measure, declared
from sklearn_hier.hierarchy._outsiders import without_replacements


class Entry(NamedTuple):
    """A measure, with the parameters that its name or its suite sets."""

    measure: Measure
    fixed: Mapping[str, Any] = MappingProxyType({})
    is_score: bool = True  # and not a threshold or a count, which have no interval


#: From the kinds of output at hand, and the user's parameters, to the suite's entries by key.
Declaration = Callable[[Collection[str], Mapping[str, Any]], dict[str, Entry]]
_DECLARATIONS: dict[str, Declaration] = {}


def suite(declaration: Declaration) -> Declaration:
    """Declare a suite under the name of its function."""
    _DECLARATIONS[declaration.__name__] = declaration
    return declaration


class Suite(NamedTuple):
    """A suite, for systems that give these kinds of output. Unlike its entries, it pickles."""

    name: str
    outputs: tuple[str, ...]

    def as_read(self, hierarchy: Any) -> Any:
        """The hierarchy as the field's tool has it. CAFA's does not replace obsolete terms."""
        return without_replacements(hierarchy) if self.name == "cafa" else hierarchy

    def entries(self, params: Mapping[str, Any]) -> dict[str, Entry]:
        # Importing the metrics is what registers the suites.
        declared()
        return _DECLARATIONS[checked("suite", self.name)](self.outputs, params)
