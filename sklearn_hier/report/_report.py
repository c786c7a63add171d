"""The report as users hold it. It prints, saves itself, and shows in a notebook."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from sklearn_hier._labels import check_choice
from sklearn_hier._output import FORMATS, format_for, write_text
from sklearn_hier.report._formats import for_notebooks, render
from sklearn_hier.report._gates import requirements, with_gates

if TYPE_CHECKING:
    from sklearn_hier.report._contents import Contents, View

_VIEWS: dict[str, View] = {"html": "page", "summary": "summary", "notebook": "summary"}


class Report:
    """The result of `make_report`, or of a job on files.

    It prints, saves itself, and shows in a notebook. A pickled one keeps what it says in every
    format, and none of the data.

    Parameters
    ----------
    build : callable
        Gives the report's contents for a view. You need not build a report yourself.
    format : str, default="summary"
        What it prints as.
    tex : bool, default=False
        Follow the text with the table of classes in LaTeX.
    require : str or list of str, optional
        The conditions that decide `passed`.

    See Also
    --------
    sklearn_hier.make_report : Gives a report on data.
    evaluate : Gives a report on files.

    Examples
    --------
    >>> from sklearn_hier import files
    >>> report = files.evaluate("examples/files/truth.tsv", "examples/files/predictions.tsv")
    >>> round(report.scores["flat_f1"], 4), report.to_dict()["n_samples"]
    (0.4706, 8)
    >>> report.save("report.json")
    """

    def __init__(
        self,
        build: Callable[[View], Contents],
        format: str = "summary",
        tex: bool = False,
        require: Sequence[str] | str = (),
    ) -> None:
        self._format, self._tex = check_choice("format", format, FORMATS), tex
        self._build, self._requirements = build, requirements(require)
        self._views: dict[View, Contents] = {}
        self._written: dict[str, str] = {}  # by format; only a report that was stored has any
        # One view is built at once, so that any fault shows in the call and not later.
        first = self._contents("page" if format == "html" else "plain")
        self._scores, self._signature = first.scores, first.signature
        self._gates = first.data.get("gates", [])

    def _contents(self, view: View) -> Contents:
        if view not in self._views:
            self._views[view] = with_gates(self._build(view), self._requirements)
        return self._views[view]

    def _rendered(self, format: str) -> str:
        if format in self._written:
            return self._written[format]
        if self._written:
            raise ImportError(
                "This report was stored without its page, which needs the plot extra."
            )
        # What was built for a page has all that the plain formats need, and more.
        is_of_a_page = self._format == "html" and format not in _VIEWS
        contents = self._contents("page" if is_of_a_page else _VIEWS.get(format, "plain"))
        return (
            for_notebooks(contents) if format == "notebook" else render(contents, format, self._tex)
        )

    @property
    def scores(self) -> dict[str, Any]:
        """The overall scores by measure; under each system, stage, target or namespace, if any."""
        return self._scores

    @property
    def signature(self) -> str:
        """The version, and every setting that affects a number."""
        return self._signature

    @property
    def failures(self) -> list[str]:
        """A sentence for each requirement that is not met, of ``require`` or ``fail_if_worse``."""
        return [
            f"{gate['requirement']} is not met: {gate['of'] or 'it'} has {gate['value']:.6g}"
            for gate in self._gates
            if not gate["passed"]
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
        """The report as a summary, or whole as text, JSON, CSV, LaTeX, Markdown or HTML.

        Parameters
        ----------
        format : {"summary", "text", "json", "csv", "latex", "markdown", "html"}, optional
            By default, the format that the report was made with.

        Returns
        -------
        str
            The whole output.
        """
        return self._rendered(check_choice("format", format or self._format, FORMATS))

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the report to a file, whole or not at all.

        Parameters
        ----------
        path : path
            A name that ends in .gz is compressed.
        format : {"summary", "text", "json", "csv", "latex", "markdown", "html"}, optional
            By default the name decides: .json, .csv, .tex, .md or .html; any other gives text.
        """
        write_text(path, self.render(format or format_for(path) or "text"))

    def __str__(self) -> str:
        return self.render().removesuffix("\n")

    def __repr__(self) -> str:
        return self.render("summary").removesuffix("\n")

    def _repr_html_(self) -> str:
        return self._rendered("notebook")

    def __getstate__(self) -> dict[str, Any]:
        """Only text and numbers are stored, so that every later release can open them."""
        written = {}
        for format in (*FORMATS, "notebook"):
            try:
                written[format] = self._rendered(format)
            except ImportError:
                continue
        kept = ("_format", "_scores", "_signature", "_gates")
        return {name: getattr(self, name) for name in kept} | {"_written": written}
