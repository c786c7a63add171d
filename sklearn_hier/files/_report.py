"""What a job on files gives back."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from sklearn_hier._labels import check_choice
from sklearn_hier._tables import Table, cell_text
from sklearn_hier.files._file_names import file_names
from sklearn_hier.files._gates import with_gates
from sklearn_hier.files._options import FORMATS, Options
from sklearn_hier.io._text import FilePath, write_text
from sklearn_hier.report import Contents, render

_SUFFIXES = {
    ".json": "json",
    ".csv": "csv",
    ".tex": "latex",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
}


def format_for(path: FilePath) -> str:
    """The format that a file's name implies."""
    name = os.fspath(path).lower().removesuffix(".gz")
    return _SUFFIXES.get(os.path.splitext(name)[1], "text")


class Report:
    """The result of a job on files. It prints, saves itself, and shows in a notebook.

    Parameters
    ----------
    contents : callable
        Gives the report's contents; for True, with what only a page shows. You need not build a
        report yourself.
    options : object
        The options of the job.

    See Also
    --------
    evaluate : One of the jobs that give a report.

    Examples
    --------
    >>> from sklearn_hier import files
    >>> report = files.evaluate("examples/files/truth.tsv", "examples/files/predictions.tsv")
    >>> round(report.scores["flat_f1"], 4), report.to_dict()["n_samples"]
    (0.4706, 8)
    >>> report.save("report.json")
    """

    def __init__(self, contents: Callable[[bool], Contents], options: Options) -> None:
        self._make, self._options = contents, options
        self._contents = with_gates(contents(options.format == "html"), options)

    @cached_property
    def _page(self) -> Contents:
        options = self._options
        page = self._contents if options.format == "html" else with_gates(self._make(True), options)
        return replace(page, files=file_names(options))

    @property
    def scores(self) -> dict[str, Any]:
        """The overall scores by measure; under each system, stage, target or namespace, if any."""
        return self._contents.scores

    @property
    def signature(self) -> str:
        """The version, and every setting that affects a number."""
        return self._contents.signature

    @property
    def failures(self) -> list[str]:
        """A sentence for each requirement that is not met, of ``require`` or ``fail_if_worse``."""
        failed = [gate for gate in self._contents.data.get("gates", ()) if not gate["passed"]]
        return [
            f"{gate['requirement']} is not met: {gate['of'] or 'it'} has {gate['value']:.6g}"
            for gate in failed
        ]

    @property
    def passed(self) -> bool:
        """Whether every requirement is met. If not, the command exits with 1."""
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        """Everything in the report, in built-in types.

        Returns
        -------
        dict
            What the command writes as JSON.
        """
        return json.loads(self.render("json"))

    def render(self, format: str | None = None) -> str:
        """The report as text, JSON, CSV, LaTeX, Markdown or HTML.

        Parameters
        ----------
        format : {"text", "json", "csv", "latex", "markdown", "html"}, optional
            By default, the format that the job was given.

        Returns
        -------
        str
            The whole output.
        """
        chosen = check_choice("format", format or self._options.format, FORMATS)
        return render(self._page if chosen == "html" else self._contents, chosen, self._options.tex)

    def save(self, path: FilePath, format: str | None = None) -> None:
        """Write the report to a file, whole or not at all.

        Parameters
        ----------
        path : path
            A name that ends in .gz is compressed.
        format : {"text", "json", "csv", "latex", "markdown", "html"}, optional
            By default the name decides: .json, .csv, .tex, .md or .html; any other gives text.
        """
        write_text(path, self.render(format or format_for(path)))

    def __str__(self) -> str:
        return self.render().removesuffix("\n")

    def __repr__(self) -> str:
        """The overall part, without the lines for each document and each class."""
        return "\n\n".join(map(str, self._overview()))

    def _repr_html_(self) -> str:
        return "\n".join(table._repr_html_() for table in self._overview())

    def _overview(self) -> list[Table]:
        contents = self._contents
        facts = [[name, cell_text(value)] for name, value in contents.facts.items()]
        about = Table(contents.title, ["input", ""], [*facts, ["Signature", contents.signature]])
        findings = Table("Findings", ["finding"], [[text] for text in contents.findings])
        return [table for table in (findings, *contents.tables, about) if table.rows]
