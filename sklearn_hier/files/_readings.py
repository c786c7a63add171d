"""What a report says of how its files were read."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import Any

from sklearn_hier._labels import listed
from sklearn_hier.files._options import Options
from sklearn_hier.files._spelling import as_arguments
from sklearn_hier.io._advice import Option
from sklearn_hier.io._records import Account, Records

_TRUTH, _PREDICTIONS = "Truth read as", "Predictions read as"
_FLAGS = "Flags that repeat this reading"
#: The facts that every report has, and that a brief one can do without.
ROUTINE_FACTS = (_TRUTH, _PREDICTIONS, _FLAGS)


class Readings:
    def __init__(self, options: Options, files: Sequence[Records]) -> None:
        """`files` are the truth, and then each system."""
        self.files = files
        self.layouts = [file.layout for file in files]
        self.options = [Option(x, True) for x in ("lines", "levels") if x in options.given]
        self.options += [Option("classes", names, path) for path, names in options.classes.items()]
        self.add(*(file.account for file in files))

    def add(self, *accounts: Account | None) -> None:
        """Take in further files, such as the hierarchy's, if there are any."""
        for account in accounts:
            if account is not None:
                self.options += account.options

    @property
    def read_as(self) -> list[str]:
        """The arguments that repeat the reading, and leave nothing to be inferred."""
        return as_arguments(self.options)

    @property
    def _passed_over(self) -> dict[str, Sequence[str]]:
        with_spare = [file for file in self.files if file.account.passed_over]
        return {str(file.source.path): file.account.passed_over for file in with_spare}

    def data(self) -> dict[str, Any]:
        return {"layouts": self.layouts, "read_as": self.read_as, "passed_over": self._passed_over}

    def facts(self) -> dict[str, Any]:
        truth, *systems = self.layouts
        facts = {_TRUTH: truth, _PREDICTIONS: "; ".join(dict.fromkeys(systems))}
        if self.options:
            facts[_FLAGS] = shlex.join(self.read_as)
        for path, columns in self._passed_over.items():
            facts[f"Columns of {path} that are passed over"] = listed(columns, 12)
        return facts

    def settings(self) -> dict[str, Any]:
        """For the signature: the layouts, and the choices in a reading that can change a score."""
        choices: dict[str, dict[str, None]] = {}
        for file in self.files:
            for name, value in file.account.choices.items():
                if value is not None:
                    choices.setdefault(name.replace("_", "-"), {})[str(value)] = None
        layouts = "/".join(layout.partition(" ")[0] for layout in self.layouts)
        return {"layout": layouts} | {name: "/".join(values) for name, values in choices.items()}
