"""The fewest LCAs that serve all labels, by branch and bound.

Where labels have many parents in common, an integer program is slow to find them, because its
relaxation takes a little of each. A set of labels is held as the bits of an integer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

_STEPS = 20_000_000  # of a set times a label, which take about a third of a second


class _TooHard(Exception):
    """The search is out of steps."""


class Covers:
    """A cover is a set of nodes that has one of each label's candidates."""

    def __init__(self, candidates: Sequence[Iterable[int]]) -> None:
        self.labels = (1 << len(candidates)) - 1
        self.served: dict[int, int] = defaultdict(int)  # the labels of each node
        for label, nodes in enumerate(candidates):
            for node in nodes:
                self.served[node] |= 1 << label
        self.steps = 0

    def smallest(self) -> set[int] | None:
        """A smallest cover, unless that is too hard to find."""
        served = self.served
        with suppress(_TooHard):
            for count in range(1, len(served) + 1):
                if parts := self._search(self.labels, served.values(), count):
                    return {next(x for x in served if served[x] & part == part) for part in parts}
        return None

    def useless(self, count: int) -> set[int]:
        """Nodes that are in no cover of `count` nodes: all of them, unless that is too hard."""
        sets = set(self.served.values())
        useless: set[int] = set()
        with suppress(_TooHard):
            for own in sorted(sets, key=int.bit_count, reverse=True):
                is_within = any(own & other == own for other in useless)
                if is_within or self._search(self.labels & ~own, sets - useless, count - 1) is None:
                    useless.add(own)
        return {node for node, own in self.served.items() if own in useless}

    def _search(self, labels: int, sets: Iterable[int], count: int) -> list[int] | None:
        """At most `count` parts of the sets, which together have all the labels."""
        if not labels:
            return []
        if not count:
            return None
        parts = sorted({each & labels for each in sets}, key=int.bit_count, reverse=True)
        self.steps += len(parts) * labels.bit_count()
        if self.steps > _STEPS:
            raise _TooHard
        # A part is of no use if even the largest others would leave labels out.
        least = labels.bit_count() - sum(part.bit_count() for part in parts[: count - 1])
        parts = [part for part in parts if part.bit_count() >= least]
        bits = [1 << place for place in range(labels.bit_length()) if labels >> place & 1]
        holders = [[part for part in parts if part & bit] for bit in bits]
        # A label takes up at least its share of the largest part that has it.
        if not all(holders) or sum(1 / own[0].bit_count() for own in holders) > count + 1e-9:
            return None
        tried: list[int] = []
        for part in min(holders, key=len):  # One of these must be taken.
            parts.remove(part)
            if all(part & ~other for other in tried):
                if (rest := self._search(labels & ~part, parts, count - 1)) is not None:
                    return [part, *rest]
                tried.append(part)
        return None
