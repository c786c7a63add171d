"""The compiled HEMKit-compatible measures, quirks included. docs/bioasq.md lists the steps.

Nodes are numbered in the order of their HEMKit numbers: END stands for -1, in which every walk
ends, and TOP for 0. Side 0 is the truth; the marks of node n are at 2n and 2n + 1.

A *path* is a prefix of a walk, held as its last node and a link to the path one shorter. A label's
paths are listed depth first with parents in rising order, so comparing two paths' positions
compares them as number sequences. Walks that are equal once cut are one path here: only whether
there are several has an effect.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sklearn_hier import _limits
from sklearn_hier.metrics._jit import Problem, helper, kernel, records, zeros

END, TOP = 0, 1
TOO_LARGE = -1
WORK_A_CALL = 10_000_000
BUDGET = 500_000_000  # steps for one sample


class Scratch(NamedTuple):
    at: np.ndarray  # one record of counters
    numbers: np.ndarray  # by node
    marks: np.ndarray  # by node and side; a field holds if it equals the sample's stamp
    nodes: np.ndarray  # by node: the same, for what has no side
    queue: np.ndarray
    labels: np.ndarray  # those left by reducing, as mark numbers: true ones, then predicted
    paths: np.ndarray
    pools: np.ndarray  # linked lists of the open labels whose pool has a node
    links: np.ndarray  # sort keys: (label's place, partner), weight, (own path, partner path)
    serves: np.ndarray  # sort keys: meeting node, label
    ranks: np.ndarray  # sort keys: -labels served, -meeting node, first entry in `serves`
    filed: np.ndarray  # sort keys: (meeting node, start label), order of filing, path


def scratch(numbers: np.ndarray, max_distance: int) -> Scratch:
    """Working memory for one thread."""
    size, links = len(numbers), _limits.HEMKIT_LINKS
    counters = "stamp distance labels shared paths pools links ranks filed work tick"
    at = records(1, **dict.fromkeys(counters.split(), "i8"))
    at["distance"] = max_distance
    stamps = "seen above label walked pooled member done built graph"
    keys = {"a": "i8", "b": "i8", "c": "i8"}
    return Scratch(
        at=at,
        numbers=numbers,
        marks=records(2 * size, **dict.fromkeys([*stamps.split(), "steps", "last", "pool"], "i4")),
        nodes=records(size, selected="i4", servers="i4", tick="i8", hits="i4"),
        queue=zeros(size),
        labels=records(2 * size, mark="i4", start="i4", stop="i4"),
        paths=records(
            _limits.HEMKIT_PATHS,
            node="i4",
            shorter="i4",
            length="i4",
            label="i4",
            edge="i8",
            previous="i4",
            walks="i4",
            cut="i4",
            pooled="i4",
            weight="i8",
        ),
        pools=records(_limits.HEMKIT_PATHS, label="i4", previous="i4"),
        links=records(links, **keys),
        serves=records(2 * links, **keys),
        ranks=records(size, **keys),
        filed=records(2 * links, **keys),
    )


@kernel
def count_rows(problem: Problem, s: Scratch, start: int, stop: int, out: np.ndarray) -> int:
    """Write (overlap, true, predicted) of both measures for rows from `start`; return the next."""
    at, work = s.at[0], 0
    for row in range(start, stop):
        at["stamp"] += 1
        at["labels"] = at["paths"] = at["pools"] = at["links"] = at["filed"] = at["work"] = 0
        counts = out[row]
        true = problem.true[problem.true_start[row] : problem.true_start[row + 1]]
        pred = problem.pred[problem.pred_start[row] : problem.pred_start[row + 1]]
        for column in range(6):
            counts[column] = 0
        if len(true) and len(pred):
            for side in range(2):
                _extend(problem, s, pred if side else true, side, counts)
            if not (_list_paths(problem, s) and _list_links(s)):
                counts[0] = TOO_LARGE
                return row + 1
            _rank_meeting_nodes(s)
            _select(s)
            if not _pick_paths(s):
                counts[0] = TOO_LARGE
                return row + 1
            _build(s, counts)
        work += at["work"] + at["paths"] + 20 * at["links"]
        if work > WORK_A_CALL:
            return row + 1
    return stop


@helper
def _extend(
    problem: Problem, s: Scratch, labels: np.ndarray, side: int, counts: np.ndarray
) -> None:
    """Count the nodes within D + 1 steps of a side, and keep the labels that are not among them."""
    at = s.at[0]
    stamp, stop = at["stamp"], len(labels)
    for i in range(stop):
        s.queue[i] = labels[i]
        s.marks[2 * labels[i] + side]["seen"], s.marks[2 * labels[i] + side]["steps"] = stamp, 0
    i = 0
    while i < stop:
        node = s.queue[i]
        counts[0] += s.marks[2 * node + 1 - side]["seen"] == stamp
        steps = s.marks[2 * node + side]["steps"]
        if steps <= at["distance"]:
            for edge in range(problem.parent_start[node], problem.parent_start[node + 1]):
                mark = s.marks[2 * problem.parents[edge] + side]
                mark["above"] = stamp
                if mark["seen"] != stamp:
                    mark["seen"], mark["steps"] = stamp, steps + 1
                    s.queue[stop] = problem.parents[edge]
                    stop += 1
        i += 1
    counts[1 + side] = stop
    at["work"] += stop
    for label in labels:
        mark = s.marks[2 * label + side]
        if mark["above"] != stamp:
            mark["label"] = mark["member"] = stamp
            s.labels[at["labels"]]["mark"] = 2 * label + side
            at["labels"] += 1


@helper
def _list_paths(problem: Problem, s: Scratch) -> bool:
    """List every label's paths. A mark's `steps` becomes the length of the shortest path to it."""
    at = s.at[0]
    for place in range(at["labels"]):
        label = s.labels[place]
        label["start"], node = at["paths"], label["mark"] >> 1
        current: Any = np.int64(-1)  # the cast keeps numba from compiling _add_path twice
        while node >= 0:
            if at["paths"] == len(s.paths):
                return False
            current = _add_path(s, label["mark"], node, current)
            s.paths[current]["edge"] = problem.parent_start[node]
            if node != END and (node == TOP or s.paths[current]["length"] == at["distance"]):
                node = END
                s.paths[current]["edge"] = len(problem.parents)
                continue
            node = -1
            while node < 0 and current >= 0:  # back up to a path that has another parent to try
                path = s.paths[current]
                if path["edge"] < problem.parent_start[path["node"] + 1]:
                    node = problem.parents[path["edge"]]
                    path["edge"] += 1
                else:
                    current = path["shorter"]
                    if current >= 0:
                        s.paths[current]["walks"] += path["walks"]
        label["stop"] = at["paths"]
    return True


@helper
def _add_path(s: Scratch, label: int, node: int, shorter: int) -> int:
    at = s.at[0]
    path, mark = s.paths[at["paths"]], s.marks[2 * node + (label & 1)]
    path["node"], path["shorter"], path["label"] = node, shorter, label
    path["walks"], path["pooled"] = node == END, 0
    path["length"] = s.paths[shorter]["length"] + 1 if shorter >= 0 else 0
    path["weight"] = s.numbers[node] + (s.paths[shorter]["weight"] if shorter >= 0 else 0)
    if mark["walked"] != at["stamp"] or path["length"] < mark["steps"]:
        mark["walked"], mark["steps"], mark["last"] = at["stamp"], path["length"], -1
    if path["length"] == mark["steps"]:  # only the shortest paths to a node can be partners
        path["previous"], mark["last"] = mark["last"], at["paths"]
    at["paths"] += 1
    return at["paths"] - 1


@helper
def _list_links(s: Scratch) -> bool:
    at = s.at[0]
    at["shared"] = 0
    for place in range(at["labels"]):
        label = s.labels[place]
        other = ~label["mark"] & 1
        if s.marks[label["mark"] ^ 1]["label"] == at["stamp"]:
            s.marks[label["mark"]]["done"] = s.marks[label["mark"]]["built"] = at["stamp"]
            at["shared"] += 1
            continue
        least = 1 << 30
        for p in range(label["start"], label["stop"]):  # cut: 0 not yet, 1 here, 2 earlier
            path = s.paths[p]
            mark = s.marks[2 * path["node"] + other]
            path["cut"] = mark["walked"] == at["stamp"]
            if path["shorter"] >= 0 and s.paths[path["shorter"]]["cut"]:
                path["cut"] = 2
            elif path["cut"]:
                least = min(least, path["length"] + mark["steps"])
        for p in range(label["start"], label["stop"]):
            path = s.paths[p]
            mark = s.marks[2 * path["node"] + other]
            if path["cut"] != 1 or path["length"] + mark["steps"] != least:
                continue
            _add_to_pool(s, p)
            q = mark["last"]
            while q >= 0:
                if at["links"] == len(s.links):
                    return False
                link, partner = s.links[at["links"]], s.paths[q]
                link["a"], link["c"] = place << 32 | partner["label"], p << 32 | q
                link["b"] = path["weight"] + partner["weight"]
                at["links"] += 1
                q = partner["previous"]
    _sort(s.links, at["links"])
    return True


@helper
def _add_to_pool(s: Scratch, p: int) -> None:
    at = s.at[0]
    while p >= 0 and not s.paths[p]["pooled"]:
        path = s.paths[p]
        path["pooled"] = 1
        mark = s.marks[2 * path["node"] + (path["label"] & 1)]
        if mark["pooled"] != at["stamp"]:
            mark["pooled"], mark["pool"] = at["stamp"], -1
        if mark["pool"] < 0 or s.pools[mark["pool"]]["label"] != path["label"]:
            entry = s.pools[at["pools"]]
            entry["label"], entry["previous"], mark["pool"] = (
                path["label"],
                mark["pool"],
                at["pools"],
            )
            at["pools"] += 1
        p = path["shorter"]


@helper
def _sort(items: np.ndarray, count: int) -> None:
    """Shell sort by the keys a, b and c."""
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, count):
            a, b, c = items[i]["a"], items[i]["b"], items[i]["c"]
            j = i
            while j >= gap:
                last = items[j - gap]
                if last["a"] != a:
                    if last["a"] < a:
                        break
                elif last["b"] < b or (last["b"] == b and last["c"] <= c):
                    break
                items[j]["a"], items[j]["b"], items[j]["c"] = last["a"], last["b"], last["c"]
                j -= gap
            items[j]["a"], items[j]["b"], items[j]["c"] = a, b, c
        gap //= 3


@helper
def _rank_meeting_nodes(s: Scratch) -> None:
    at = s.at[0]
    for i in range(2 * at["links"]):
        pair, entry = s.links[i >> 1]["c"], s.serves[i]
        path = s.paths[pair >> 32 if i & 1 else pair & 0xFFFFFFFF]
        entry["a"], entry["b"], entry["c"] = path["node"], path["label"] >> 1, 0
        s.nodes[entry["b"]]["servers"] = 0
    _sort(s.serves, 2 * at["links"])
    count = ranks = 0
    for i in range(2 * at["links"]):
        node, label = s.serves[i]["a"], s.serves[i]["b"]
        if count == 0 or s.serves[count - 1]["a"] != node:
            s.ranks[ranks]["a"], s.ranks[ranks]["b"], s.ranks[ranks]["c"] = 0, -node, count
            ranks += 1
        elif s.serves[count - 1]["b"] == label:
            continue
        s.serves[count]["a"], s.serves[count]["b"] = node, label
        s.ranks[ranks - 1]["a"] -= 1
        s.nodes[label]["servers"] += 1
        count += 1
    at["ranks"] = ranks
    _sort(s.ranks, ranks)


@helper
def _select(s: Scratch) -> None:
    """Prune and select in one pass: whether a node is pruned depends only on those before it.

    A meeting node becomes a member, so a label can count as done on the wrong side.
    """
    at = s.at[0]
    stamp, done = at["stamp"], at["shared"]
    for r in range(at["ranks"]):
        if done == at["labels"]:
            break
        node, first, stop = -s.ranks[r]["b"], s.ranks[r]["c"], s.ranks[r]["c"] - s.ranks[r]["a"]
        needed = False
        for i in range(first, stop):
            needed |= s.nodes[s.serves[i]["b"]]["servers"] == 1
        for i in range(first, stop):
            label = s.serves[i]["b"]
            if not needed:
                s.nodes[label]["servers"] -= 1
                continue
            for side in range(2):
                mark = s.marks[2 * label + side]
                if mark["member"] == stamp and mark["done"] != stamp:
                    mark["done"] = s.marks[2 * node + side]["member"] = stamp
                    s.nodes[node]["selected"] = stamp
                    done += 1


@helper
def _pick_paths(s: Scratch) -> bool:
    """File the best link of each pair of a label and a partner."""
    at = s.at[0]
    best = best_fit = record = -1
    for i in range(at["links"]):
        pair = s.links[i]["c"]
        path, partner = pair >> 32, pair & 0xFFFFFFFF
        node = s.paths[path]["node"]
        if s.nodes[node]["selected"] == at["stamp"]:
            fit = _fit(s, path) + _fit(s, partner)
            contests = fit == best_fit
            if fit > best_fit:  # its own repeat, if it has one, comes next and sets the record
                best, best_fit, record = pair, fit, 0
                contests = s.paths[path]["walks"] > 1 or s.paths[partner]["walks"] > 1
            if contests:
                sharing = _sharing(s, path) + _sharing(s, partner)
                if sharing > record:
                    best, record = pair, sharing
            if at["work"] > BUDGET:
                return False
        if best >= 0 and (i + 1 == at["links"] or s.links[i + 1]["a"] != s.links[i]["a"]):
            for p in (best >> 32, best & 0xFFFFFFFF):
                entry = s.filed[at["filed"]]
                entry["a"] = np.int64(node) << 32 | s.paths[p]["label"] >> 1
                entry["b"], entry["c"] = at["filed"], p
                at["filed"] += 1
            best = best_fit = -1
    _sort(s.filed, at["filed"])
    return True


@helper
def _fit(s: Scratch, p: int) -> int:
    fit, side = 0, s.paths[p]["label"] & 1
    s.at[0]["work"] += s.paths[p]["length"]
    while p >= 0:
        fit += s.marks[2 * s.paths[p]["node"] + side]["member"] == s.at[0]["stamp"]
        p = s.paths[p]["shorter"]
    return fit


@helper
def _sharing(s: Scratch, p: int) -> int:
    """A path's largest overlap with the pool of another open label of its side."""
    at = s.at[0]
    at["tick"] += 1
    most, start = 0, s.paths[p]["label"]
    while p >= 0:
        mark = s.marks[2 * s.paths[p]["node"] + (start & 1)]
        entry = mark["pool"] if mark["pooled"] == at["stamp"] else -1
        while entry >= 0:
            at["work"] += 1
            if s.pools[entry]["label"] != start:
                label = s.nodes[s.pools[entry]["label"] >> 1]
                label["hits"] = label["hits"] + 1 if label["tick"] == at["tick"] else 1
                label["tick"], most = at["tick"], max(most, label["hits"])
            entry = s.pools[entry]["previous"]
        p = s.paths[p]["shorter"]
    return most


@helper
def _build(s: Scratch, counts: np.ndarray) -> None:
    at = s.at[0]
    for place in range(at["labels"]):
        _add_to_graph(s, np.int64(s.labels[place]["start"]), counts)
    done, stop = at["shared"], 0
    while stop < at["filed"] and done != at["labels"]:
        first, node, sides = stop, s.filed[stop]["a"] >> 32, 0
        shortest_true = shortest_pred = -1
        while stop < at["filed"] and s.filed[stop]["a"] >> 32 == node:
            p = s.filed[stop]["c"]
            stop += 1
            later = stop - 1 > first and s.filed[stop - 2]["a"] == s.filed[stop - 1]["a"]
            if later or s.nodes[node]["selected"] != at["stamp"]:
                continue
            label = s.paths[p]["label"]
            if s.marks[label]["built"] != at["stamp"]:
                s.marks[label]["built"] = at["stamp"]
                _add_to_graph(s, p, counts)
                done, sides = done + 1, sides | 1 << (label & 1)
            rival = shortest_pred if label & 1 else shortest_true
            if rival < 0 or s.paths[p]["length"] < s.paths[rival]["length"]:
                shortest_true, shortest_pred = (
                    (shortest_true, p) if label & 1 else (p, shortest_pred)
                )
        if sides == 1 or sides == 2:
            _add_to_graph(s, shortest_pred if sides == 1 else shortest_true, counts)


@helper
def _add_to_graph(s: Scratch, p: int, counts: np.ndarray) -> None:
    stamp = s.at[0]["stamp"]
    while p >= 0:
        side = s.paths[p]["label"] & 1
        mark = 2 * s.paths[p]["node"] + side
        if s.marks[mark]["graph"] != stamp:
            s.marks[mark]["graph"] = stamp
            counts[3] += s.marks[mark ^ 1]["graph"] == stamp
            counts[4 + side] += 1
        p = s.paths[p]["shorter"]
