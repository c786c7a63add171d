"""The exact LCA measure of one sample as an integer program.

It is slow beside the kernel, but never lists paths and returns the node sets themselves. So it
serves the samples that outgrow the kernel, and explanations.
"""

from __future__ import annotations

import time
from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from sklearn_hier import _limits
from sklearn_hier.exceptions import LimitError
from sklearn_hier.hierarchy._graph import Graph

Terms = dict[int, float]  # variable -> coefficient
_MEND = "Predict fewer labels, or use the hierarchical measure."


class _Program:
    """Binary variables, and linear constraints on them.

    Flows could be fractional and presolve could be on, but with both, the solver in SciPy 1.13
    calls some solutions optimal that are not.
    """

    def __init__(self) -> None:
        self.size = 0
        self.rows: list[tuple[Terms, float, float]] = []
        self.deadline = time.monotonic() + _limits.SOLVER_SECONDS

    def variable(self) -> int:
        self.size += 1
        _limits.check(self.size, _limits.SOLVER_VARIABLES, "possible steps", _MEND)
        return self.size - 1

    def require(self, terms: Terms, low: float = 0, high: float = np.inf) -> None:
        self.rows.append((terms, low, high))

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise self._too_slow()
        return left

    def minimise(self, objective: Terms) -> np.ndarray:
        """Solve, and hold the objective at its least value from now on."""
        size = self.size
        entries = [(i, *term) for i, row in enumerate(self.rows) for term in row[0].items()]
        rows, columns, values = np.array(entries).T
        places = rows.astype(np.int32), columns.astype(np.int32)
        matrix = sparse.csr_array((values, places), shape=(len(self.rows), size))
        _, low, high = zip(*self.rows)
        costs = np.zeros(size)
        costs[list(objective)] = list(objective.values())
        result = milp(
            costs,
            integrality=np.ones(size),
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(matrix, low, high),
            options={"mip_rel_gap": 0, "presolve": False, "time_limit": self.seconds_left()},
        )
        if result.status == 1:
            raise self._too_slow()
        if not result.success:
            raise RuntimeError(f"The LCA solver failed: {result.message}")
        self.require(objective, -np.inf, round(result.fun))
        return result.x > 0.5

    @staticmethod
    def _too_slow() -> LimitError:
        return LimitError(f"The search limit is {_limits.SOLVER_SECONDS} seconds. {_MEND}")


def best_graphs(graph: Graph, true: list[int], pred: list[int]) -> tuple[set[int], set[int]]:
    """The node sets of a best choice. Other best choices have the same three counts."""
    labels = [_most_specific(graph, side) for side in (true, pred)]
    if not labels[0] or not labels[1] or labels[0] == labels[1]:
        return set(labels[0]), set(labels[1])
    program = _Program()
    near = [graph.climb(side) for side in labels]
    member: list[dict[int, int]] = [defaultdict(program.variable) for _ in labels]
    chosen: dict[int, int] = defaultdict(program.variable)
    choosers: dict[tuple[int, int], list[int]] = defaultdict(list)

    for side, other in ((0, 1), (1, 0)):
        for label in labels[side]:
            program.require({member[side][label]: 1}, low=1)
            if near[other].get(label) == 0:
                continue
            program.seconds_left()
            steps = graph.climb([label])
            totals = {a: d + near[other][a] for a, d in steps.items() if a in near[other]}
            least = min(totals.values())
            picks = {a: program.variable() for a, total in totals.items() if total == least}
            program.require(dict.fromkeys(picks.values(), 1), low=1, high=1)
            for lca, pick in picks.items():
                program.require({chosen[lca]: 1, pick: -1})
                choosers[side, lca].append(pick)
            _route(program, _predecessors(graph, steps), picks, member[side])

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

    program.minimise(dict.fromkeys(chosen.values(), 1))
    program.minimise(dict.fromkeys([*member[0].values(), *member[1].values()], 1))
    program.minimise(dict.fromkeys(both.values(), -1))
    solution = program.minimise(dict.fromkeys(member[0].values(), 1))
    true_nodes, pred_nodes = ({n for n, v in side.items() if solution[v]} for side in member)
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
