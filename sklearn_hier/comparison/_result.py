"""The result of a comparison, and its tables."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_hier._tables import Table, Tabular

SIGNIFICANT = 0.05  # the greatest corrected p that chance is not taken to explain


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """The result of `compare`.

    Attributes
    ----------
    results : dict
        ``results[system][measure]`` has the ``score`` and its interval, ``low`` to ``high``. Every
        system but the first also has its ``difference`` from the first, with its interval,
        ``difference_low`` to ``difference_high``, its ``p_value``, and ``p_holm``, which is
        corrected over all systems and measures. For a system of several runs the score is their
        mean, and ``sd`` their sample standard deviation.
    confidence : float
    losses : list of str
        The measures of which less is better. Only a suite has any.
    """

    results: dict[str, dict[str, dict[str, float]]]
    confidence: float
    losses: Collection[str] = ()

    @property
    def measures(self) -> list[str]:
        return list(next(iter(self.results.values())))

    def to_dict(self) -> dict[str, dict[str, dict[str, float]]]:
        return self.results

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each measure and system."""
        return self.tables()[0].to_frame()

    def tables(self) -> list[Table]:
        records = [
            {"measure": measure, "system": system, **cells[measure]}
            for measure in self.measures
            for system, cells in self.results.items()
        ]
        return [Table.of_records(f"Scores with {100 * self.confidence:g}% intervals", records)]

    def summary(self) -> Table:
        """Systems by measures: each cell has the interval and the corrected p."""

        def cell(result: dict[str, float]) -> str:
            text = f"{_mean_and_sd(result)} [{result['low']:.4f}, {result['high']:.4f}]"
            return f"{text} p={result['p_holm']:.3g}" if "p_holm" in result else text

        rows = [[system, *map(cell, cells.values())] for system, cells in self.results.items()]
        title = (
            f"Scores, {100 * self.confidence:g}% intervals, and Holm-corrected p against the first"
        )
        return Table(title, ["system", *self.measures], rows)

    def differences(self) -> Table:
        """A row for each measure of each system but the first, with its difference from that."""
        baseline, *others = self.results
        keys = ["difference", "difference_low", "difference_high"]
        rows = [
            [measure, system, *map(self.results[system][measure].get, keys)]
            for measure in self.measures
            for system in others
        ]
        title = f"Differences from {baseline}, with {100 * self.confidence:g}% intervals"
        return Table(title, ["measure", "system", *keys], rows)

    def paper_table(self) -> Table:
        """Systems by measures, with the best in bold and a mark for a significant difference."""
        rows: list[list[str]] = [[system] for system in self.results]
        bold = set()
        for column, measure in enumerate(self.measures, 1):
            cells = [by_measure[measure] for by_measure in self.results.values()]
            merits = [self._merit(measure, round(cell["score"], 4)) for cell in cells]
            best = np.fmax.reduce(merits)
            for row, cell in enumerate(cells):
                is_significant = cell.get("p_holm", 1) <= SIGNIFICANT
                rows[row].append(_mean_and_sd(cell) + ("†" if is_significant else ""))
                if merits[row] == best and len(cells) > 1:
                    bold.add((row, column))
        title = "Scores"
        if any("sd" in cells[self.measures[0]] for cells in self.results.values()):
            title += ", as the mean ± the standard deviation over runs"
        if len(rows) > 1:
            title += (
                f". The best is in bold, and † marks a difference from {rows[0][0]} with a "
                f"Holm-corrected p of {SIGNIFICANT} or less"
            )
        return Table(title, ["system", *self.measures], rows, bold=bold)

    def worse(self) -> list[tuple[str, str]]:
        """Each (system, measure) in which a system is significantly worse than the first."""
        return [
            (system, measure)
            for system, cells in list(self.results.items())[1:]
            for measure, cell in cells.items()
            if cell["p_holm"] <= SIGNIFICANT and self._merit(measure, cell["difference"]) < 0
        ]

    def _merit(self, measure: str, value: float) -> float:
        return -value if measure in self.losses else value


def _mean_and_sd(result: Mapping[str, float]) -> str:
    spread = f" ± {result['sd']:.4f}" if "sd" in result else ""
    return f"{result['score']:.4f}{spread}"
