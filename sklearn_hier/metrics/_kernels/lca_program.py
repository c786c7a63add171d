"""The exact LCA measure of one sample as an integer program.

It is slow beside the kernel, but never lists paths and returns the node sets themselves. So it
serves the samples that outgrow the kernel, and explanations.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import highspy
import numpy as np

from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import offsets
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.metrics._kernels.runner import held_interrupts

Terms = dict[int, float]  # variable -> coefficient
_MEND = "Predict fewer labels, or use the hierarchical measure."
_MOST_COVERED = 200  # labels, past which a search for covers would only run out of steps
_FEW_CANDIDATES = 8  # among which the solver chooses at once
_STATUS = highspy.HighsModelStatus
# A step of work stands for about 1/60 microsecond. The costs are fitted to layered graphs and MeSH.
_WORK_PER_NODE_CLIMBED = 100
_ITERATIONS_PER_ROUND = 2_000
_ITERATIONS_PER_CHECK = 600  # about what the integer search does between two looks at its limits


class _Program:
    """Binary variables, and linear constraints on them.

    The solver runs on one thread, and is stopped by a count of its work. So whether it solves a
    sample does not depend on the machine's speed or load. Its presolve stays off, as that has
    called solutions optimal that were not.
    """

    def __init__(self) -> None:
        self.size = 0  # the number of variables
        self.work = 0
        self.fractions = 0  # the variables that the last relaxation left between 0 and 1
        self.rows: list[tuple[Terms, float, float]] = []
        self.solver: Any = highspy.Highs()
        options: dict[str, Any] = {
            "output_flag": False,
            "presolve": "off",
            "parallel": "off",
            "mip_rel_gap": 0.0,
        }
        for name, value in options.items():
            self.solver.setOptionValue(name, value)
        self.solver.cbMipInterrupt.subscribe(self._check)

    def close(self) -> None:
        """The solver refers to itself, so its memory would wait for the garbage collector."""
        self.solver.cbMipInterrupt.clear()
        self.solver.clear()

    def variable(self) -> int:
        self.size += 1
        limits.check(self.size, limits.SOLVER_VARIABLES, "possible steps", _MEND)
        return self.size - 1

    def require(self, terms: Terms, low: float = 0, high: float = np.inf) -> None:
        self.rows.append((terms, low, high))

    def spend(self, work: int) -> None:
        self.work += work
        limits.check(self.work, limits.SOLVER_WORK, "steps of the search", _MEND)

    def _pass_on(self, objective: Terms) -> None:
        """Give the solver what is new since it last ran, so that it can go on from there."""
        solver, size = self.solver, self.size
        n_new = size - solver.getNumCol()
        solver.addVars(n_new, np.zeros(n_new), np.ones(n_new))
        costs = np.zeros(size)
        costs[list(objective)] = list(objective.values())
        solver.changeColsCost(size, np.arange(size, dtype=np.int32), costs)
        rows, lows, highs = zip(*self.rows[solver.getNumRow() :])
        starts = offsets(list(map(len, rows))).astype(np.int32)
        variables = np.array([variable for row in rows for variable in row], dtype=np.int32)
        coefficients = np.array([value for row in rows for value in row.values()], dtype=float)
        solver.addRows(len(rows), lows, highs, starts[-1], starts[:-1], variables, coefficients)

    def _solve(self, whole: bool, iterations: int = 2**31 - 1) -> np.ndarray:
        solver, size = self.solver, self.size
        solver.changeColsIntegrality(
            size, np.arange(size, dtype=np.int32), np.full(size, whole, np.uint8)
        )
        solver.setOptionValue("simplex_iteration_limit", iterations)
        with held_interrupts() as self.pressed:
            solver.run()
        return np.array(solver.getSolution().col_value)

    def _cost(self, iterations: int) -> int:
        """Simplex iterations are slow where many variables lie between 0 and 1."""
        return iterations * (400 + self.size // 80 + 7 * self.fractions)

    def _check(self, event: Any) -> None:
        self.work += self._cost(_ITERATIONS_PER_CHECK)
        if self.pressed or self.work > limits.SOLVER_WORK:
            event.data_in.user_interrupt = True

    def minimise(self, objective: Terms) -> np.ndarray:
        """Solve, and hold the objective at its least value from now on.

        The relaxation comes first. It is often whole; and its iterations can be limited, which
        those at the start of the integer search cannot.
        """
        solver, work_before = self.solver, self.work
        self._pass_on(objective)
        status = _STATUS.kIterationLimit
        while status == _STATUS.kIterationLimit:
            values = self._solve(whole=False, iterations=_ITERATIONS_PER_ROUND)
            status = solver.getModelStatus()
            self.fractions = int((np.abs(values - values.round()) > 1e-9).sum())
            self.spend(self._cost(max(solver.getInfo().simplex_iteration_count, 1)))
        if self.fractions or status != _STATUS.kOptimal:
            self.spend(self.work - work_before)  # The search solves the relaxation again.
            values = self._solve(whole=True)
            self.spend(0)  # This raises if `_check` stopped the search at the limit.
        if solver.getModelStatus() != _STATUS.kOptimal:
            raise RuntimeError(f"The LCA solver failed: {solver.getModelStatus()}")
        self.require(objective, -np.inf, round(solver.getInfo().objective_function_value))
        return values > 0.5


def best_graphs(graph: Graph, true: list[int], pred: list[int]) -> tuple[set[int], set[int]]:
    """The node sets of a best choice. Other best choices have the same three counts."""
    labels = [_most_specific(graph, side) for side in (true, pred)]
    if not labels[0] or not labels[1] or labels[0] == labels[1]:
        return set(labels[0]), set(labels[1])
    with closing(_Program()) as program:
        return _solved(program, graph, labels)


def _candidates(
    program: _Program, graph: Graph, label: int, other_side: dict[int, int]
) -> dict[int, tuple[int, int]]:
    """A label's nearest LCAs, each with the steps up to it, and on down to the other side."""
    steps = graph.climb([label])
    program.spend(_WORK_PER_NODE_CLIMBED * len(steps))
    ways = {node: (up, other_side[node]) for node, up in steps.items() if node in other_side}
    least = min(map(sum, ways.values()))
    return {node: way for node, way in ways.items() if sum(way) == least}


def _smallest_cover(candidates: Iterable[Iterable[int]]) -> set[int]:
    """Where it takes many LCAs that each serve few labels, the solver is quicker than `Covers`."""
    with closing(_Program()) as program:
        chosen: dict[int, int] = defaultdict(program.variable)
        for nodes in candidates:
            program.require({chosen[node]: 1 for node in nodes}, low=1)
        solution = program.minimise(dict.fromkeys(chosen.values(), 1))
    return {node for node, variable in chosen.items() if solution[variable]}


def _solved(program: _Program, graph: Graph, labels: list[list[int]]) -> tuple[set[int], set[int]]:
    near = [graph.climb(side) for side in labels]
    candidates = {
        label: _candidates(program, graph, label, near[other])
        for side, other in ((0, 1), (1, 0))
        for label in labels[side]
        if near[other].get(label) != 0  # It is not shared.
    }
    choices = list(candidates.values())
    n_candidates = len(set().union(*choices))
    if len(choices) > _MOST_COVERED or n_candidates <= max(len(choices), _FEW_CANDIDATES):
        return _by_program(program, graph, labels, near, candidates, None)

    # With more candidates than labels, the fewest LCAs are best found before the paths.
    covers = Covers(choices)
    cover = covers.smallest() or _smallest_cover(choices)
    if all(way == (1, 1) for ways in choices for way in ways.values()):
        # Any LCA adds just itself to both graphs, so one smallest cover is as good as another.
        return {*labels[0], *cover}, {*labels[1], *cover}
    useless = covers.useless(len(cover))
    useful = {label: sorted(ways.keys() - useless) for label, ways in candidates.items()}
    return _by_program(program, graph, labels, near, useful, len(cover))


def _by_program(
    program: _Program,
    graph: Graph,
    labels: list[list[int]],
    near: list[dict[int, int]],
    candidates: Mapping[int, Iterable[int]],
    n_lcas: int | None,
) -> tuple[set[int], set[int]]:
    # The variables that say whether a node is in a side's graph, whether it is chosen as an LCA,
    # and whether each label of a side picks it as its own.
    member: list[dict[int, int]] = [defaultdict(program.variable) for _ in labels]
    chosen: dict[int, int] = defaultdict(program.variable)
    choosers: dict[tuple[int, int], list[int]] = defaultdict(list)

    # Each label that is not shared picks one of its nearest LCAs, and has a path to it.
    for side in (0, 1):
        for label in labels[side]:
            program.require({member[side][label]: 1}, low=1)
            if label not in candidates:
                continue
            picks = {node: program.variable() for node in candidates[label]}
            program.require(dict.fromkeys(picks.values(), 1), low=1, high=1)
            for lca, pick in picks.items():
                program.require({chosen[lca]: 1, pick: -1})
                choosers[side, lca].append(pick)
            _route(program, _predecessors(graph, graph.climb([label])), picks, member[side])

    # A side needs a bridge to each chosen LCA that none of its own labels picks.
    for side in (0, 1):
        below = _predecessors(graph, near[side])
        for lca, used in chosen.items():
            bridge = program.variable()
            program.require({bridge: 1, used: -1, **dict.fromkeys(choosers[side, lca], 1)})
            _route(program, below, {lca: bridge}, member[side])

    both = {node: program.variable() for node in member[0] if node in member[1]}
    for node, shared in both.items():
        for side in (0, 1):
            program.require({member[side][node]: 1, shared: -1})

    # In order: the fewest LCAs, the fewest nodes, the greatest overlap, the smallest true graph.
    if n_lcas is None:
        program.minimise(dict.fromkeys(chosen.values(), 1))
    else:
        program.require(dict.fromkeys(chosen.values(), 1), low=n_lcas, high=n_lcas)
        for lca, used in chosen.items():  # This follows from the paths, but not in the relaxation.
            for side in (0, 1):
                program.require({member[side][lca]: 1, used: -1})
    program.minimise(dict.fromkeys([*member[0].values(), *member[1].values()], 1))
    program.minimise(dict.fromkeys(both.values(), -1))
    solution = program.minimise(dict.fromkeys(member[0].values(), 1))
    true_nodes = {node for node, variable in member[0].items() if solution[variable]}
    pred_nodes = {node for node, variable in member[1].items() if solution[variable]}
    return true_nodes, pred_nodes


def _most_specific(graph: Graph, labels: list[int]) -> list[int]:
    above = graph.climb([parent for label in labels for parent in graph.parents_of(label)])
    return sorted(set(labels).difference(above))


def _predecessors(graph: Graph, steps: dict[int, int]) -> dict[int, list[int]]:
    """For each node reached, the nodes one step below it on shortest paths."""
    below: dict[int, list[int]] = {node: [] for node in steps}
    for node, distance in steps.items():
        for parent in graph.parents_of(node):
            if steps[parent] == distance + 1:
                below[parent].append(node)
    return below


def _route(
    program: _Program, below: dict[int, list[int]], demands: dict[int, int], member: dict[int, int]
) -> None:
    """Send each demand down a shortest path to a label; every node on the way is a member."""
    inflow: dict[int, list[int]] = {node: [demand] for node, demand in demands.items()}
    outflow: dict[int, list[int]] = {}
    queue = list(inflow)
    for node in queue:
        outflow[node] = [program.variable() for _ in below[node]]
        for child, edge in zip(below[node], outflow[node]):
            if child not in inflow:
                queue.append(child)
            inflow.setdefault(child, []).append(edge)
    for node, edges in inflow.items():
        entering = dict.fromkeys(edges, -1.0)
        program.require({member[node]: 1, **entering})
        if outflow[node]:
            program.require({**dict.fromkeys(outflow[node], 1), **entering}, high=0)


# --------------------------------------------------------------------------------------------------
# The fewest LCAs that serve all labels, by branch and bound.
#
# Where labels have many parents in common, an integer program is slow to find them, because its
# relaxation takes a little of each. A set of labels is held as the bits of an integer.
# --------------------------------------------------------------------------------------------------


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
