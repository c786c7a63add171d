"""What a report says of how its files were read."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from sklearn_hier._labels import listed
from sklearn_hier.evaluator._sources import as_arguments
from sklearn_hier.io._advice import Option
from sklearn_hier.io._records import Account, Records


class Readings:
    def __init__(self, args: Namespace, files: Sequence[Records]) -> None:
        """`files` are the truth, and then each system."""
        self.files = files
        self.layouts = [file.layout for file in files]
        self.options = [Option(x, True) for x in ("lines", "levels") if getattr(args, x, False)]
        self.options += [Option("classes", names, path) for path, names in args.classes.items()]
        for file in files:
            self.add(file.account)

    def add(self, account: Account) -> None:
        """Take in a further file, such as the hierarchy."""
        self.options += account.options

    @property
    def read_as(self) -> list[str]:
        """The arguments that repeat the reading, and leave nothing to be inferred."""
        distinct = dict.fromkeys(tuple(as_arguments(option)) for option in self.options)
        return [argument for arguments in distinct for argument in arguments]

    @property
    def _passed_over(self) -> dict[str, Sequence[str]]:
        with_spare = [file for file in self.files if file.account.passed_over]
        return {str(file.source.path): file.account.passed_over for file in with_spare}

    def data(self) -> dict[str, Any]:
        return {"layouts": self.layouts, "read_as": self.read_as, "passed_over": self._passed_over}

    def facts(self) -> dict[str, Any]:
        truth, *systems = self.layouts
        facts = {"Truth read as": truth, "Predictions read as": "; ".join(dict.fromkeys(systems))}
        if self.options:
            facts["Flags that repeat this reading"] = shlex.join(self.read_as)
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
