"""The kernel of the HEMKit-compatible measures, quirks included. docs/bioasq.md lists the steps.

Nodes are numbered in the order of their HEMKit numbers: END stands for -1, in which every walk
ends, and TOP for 0. Side 0 is the truth; the marks of node n are at 2n and 2n + 1.

A *path* is a prefix of a walk, held as its last node and a link to the path one shorter. A label's
paths are listed once for all samples, depth first with parents in rising order, so comparing two
paths' positions compares them as number sequences. Walks that are equal once cut are one path
here: only whether there are several has an effect. A *route* is a path on a side: 2p + side.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._utils import limits
from sklearn_hier.metrics._kernels.runner import GAVE_UP, Kernel, Memory, Problem, int64

END, TOP = 0, 1
WORK_A_CALL = 10_000_000
BUDGET = 500_000_000  # steps for one sample
FAR = 2**28

# A mark's `near` holds `stamp * STRIDE - steps`, so that earlier samples' marks read as too far.
STRIDE = 4 * limits.DEPTH


class Scratch(NamedTuple):
    at: np.ndarray  # one record of counters
    numbers: np.ndarray  # by node
    spans: np.ndarray  # by node: its range of paths, once it has been a label
    paths: np.ndarray
    origins: np.ndarray  # by path: what only links need
    chain: np.ndarray  # by route: the previous one of its side that ends in the same node
    entries: np.ndarray  # by route: its label's entry in the list of the node where it ends
    reach: np.ndarray  # by node and side: the walks that come there
    marks: np.ndarray  # by node and side; a field holds if it equals the sample's stamp
    nodes: np.ndarray  # by node: the same, for what has no side
    queue: np.ndarray
    labels: np.ndarray  # those left by reducing, as mark numbers: true ones, then predicted
    cuts: np.ndarray  # the paths of one label that end where they meet the other side
    links: np.ndarray  # by label, then by partner, weight, own route and partner's route
    meetings: np.ndarray  # the meeting nodes, as keys to be sorted
    served: np.ndarray  # linked lists of each meeting node's labels, by rising number
    pools: np.ndarray  # linked lists of the open labels whose pool has a node


def scratch(numbers: np.ndarray, max_distance: int, memory: Memory) -> Scratch:
    """Working memory for one thread."""
    size, paths, links = len(numbers), limits.HEMKIT_PATHS, limits.HEMKIT_LINKS
    zeros, records = memory.zeros, memory.records

    def fields(kind: str, names: str) -> dict[str, str]:
        return dict.fromkeys(names.split(), kind)

    counters = (
        "stamp distance labels shared paths pools links meetings served work budget limit tick"
    )
    at = records(1, **fields("i8", counters))
    at[0]["distance"], at[0]["budget"] = max_distance, min(BUDGET, memory.work)
    return Scratch(
        at=at,
        numbers=memory.given(numbers),
        spans=records(size, start="i4", stop="i4"),
        paths=records(paths, **fields("i4", "node length shorter after")),
        origins=records(paths, weight="i8", label="i4", walks="i4", pooled="i4"),
        chain=zeros(2 * paths),
        entries=zeros(2 * paths),
        reach=records(2 * size, near="i8", last="i4"),
        marks=records(
            2 * size, **fields("i4", "seen above label member done graph met pooled pool")
        ),
        nodes=records(size, **fields("i4", "meets first count selected servers hits"), tick="i8"),
        queue=zeros(size + 1),
        labels=zeros(2 * size),
        cuts=zeros(paths + 1),
        links=records(links, weight="i8", **fields("i4", "label partner own other")),
        meetings=zeros(size, np.int64),
        served=records(2 * links + 1, **fields("i4", "label next route")),
        pools=records(paths, label="i4", previous="i4"),
    )


@Kernel
def count_rows(problem: Problem, s: Scratch, start: int, stop: int, out: np.ndarray) -> int:
    """Write (overlap, true, predicted) of both measures for rows from `start`; return the next."""
    at = s.at[0]
    at["work"] = 0
    for row in range(start, stop):
        true = problem.true[problem.true_start[row] : problem.true_start[row + 1]]
        pred = problem.pred[problem.pred_start[row] : problem.pred_start[row + 1]]
        counts, at["limit"] = out[row], at["work"] + at["budget"]
        for column in range(6):
            counts[column] = 0
        if len(true) and len(pred) and not _count(problem, s, true, pred, counts):
            counts[0] = GAVE_UP
            return row + 1
        if at["work"] > min(WORK_A_CALL, at["budget"]):
            return row + 1
    return stop


def _count(
    problem: Problem, s: Scratch, true: np.ndarray, pred: np.ndarray, counts: np.ndarray
) -> bool:
    at = s.at[0]
    at["stamp"] += 1
    at["labels"] = at["shared"] = at["pools"] = at["links"] = at["meetings"] = at["served"] = 0
    for side in range(2):
        _extend(problem, s, pred if side else true, side, counts)
    if not _load(problem, s):  # a second try starts from an empty table
        at["paths"] = 0
        for node in range(len(s.spans) if at["work"] <= at["limit"] else 0):
            s.spans[node]["stop"] = 0
        at["work"] += len(s.spans)
        if not _load(problem, s):
            return False
    _mark_walks(s)
    if not _list_links(s):
        return False
    _rank_meetings(s)
    _select(s)
    if not _pick_paths(s):
        return False
    _build(s, counts)
    return True


def _extend(
    problem: Problem, s: Scratch, labels: np.ndarray, side: int, counts: np.ndarray
) -> None:
    """Count the nodes within D + 1 steps of a side, and keep the labels that are not among them."""
    at = s.at[0]
    stamp, start, stop, shared = at["stamp"], 0, len(labels), 0
    for i in range(stop):
        s.queue[i] = labels[i]
        s.marks[2 * labels[i] + side]["seen"] = stamp
    for _ in range(at["distance"] + 1):
        first, start = start, stop
        for i in range(first, start):
            node = s.queue[i]
            for edge in range(problem.parent_start[node], problem.parent_start[node + 1]):
                mark = s.marks[2 * problem.parents[edge] + side]
                s.queue[stop] = problem.parents[edge]
                stop += mark["seen"] != stamp
                mark["above"] = mark["seen"] = stamp
        if start == stop:
            break
    for i in range(stop * side):
        shared += s.marks[2 * s.queue[i]]["seen"] == stamp
    counts[0], counts[1 + side] = shared, stop
    at["work"] += stop
    for label in labels:
        mark = s.marks[2 * label + side]
        if mark["above"] != stamp:
            mark["label"] = mark["member"] = stamp
            s.labels[at["labels"]] = 2 * label + side
            at["labels"] += 1


# The table of each label's paths, filled as labels are met.


def _load(problem: Problem, s: Scratch) -> bool:
    for place in range(s.at[0]["labels"]):
        label = s.labels[place] >> 1
        if s.spans[label]["stop"] == 0 and not _list_paths(problem, s, label):
            return False
    return True


def _list_paths(problem: Problem, s: Scratch, label: int) -> bool:
    """A path's `after` is first its next edge to try, and then the path past all its extensions."""
    at = s.at[0]
    start, node = at["paths"], label
    current: Any = -1
    while node >= 0:
        at["work"] += 5
        if at["paths"] == len(s.paths) or at["work"] > at["limit"]:
            return False
        path, origin = s.paths[at["paths"]], s.origins[at["paths"]]
        path["node"], path["shorter"], path["after"] = node, current, problem.parent_start[node]
        path["length"] = s.paths[current]["length"] + 1 if current >= 0 else 0
        origin["weight"] = s.numbers[node] + (s.origins[current]["weight"] if current >= 0 else 0)
        origin["label"], origin["walks"] = label, node == END
        current, at["paths"] = at["paths"], at["paths"] + 1
        if node != END and (node == TOP or path["length"] == at["distance"]):
            node, path["after"] = END, len(problem.parents)
            continue
        node = -1
        while node < 0 and current >= 0:  # back up to a path that has another parent to try
            path = s.paths[current]
            if path["after"] < problem.parent_start[path["node"] + 1]:
                node = problem.parents[path["after"]]
                path["after"] += 1
            else:
                walks, path["after"], current = (
                    s.origins[current]["walks"],
                    at["paths"],
                    path["shorter"],
                )
                if current >= 0:
                    s.origins[current]["walks"] += walks
    s.spans[label]["start"], s.spans[label]["stop"] = start, at["paths"]
    return True


# Links, and their meeting nodes.


def _mark_walks(s: Scratch) -> None:
    """Note at each node how near each side is, and chain the routes that end there."""
    at = s.at[0]
    here = at["stamp"] * STRIDE
    for place in range(at["labels"] - 1, -1, -1):  # so that chains rise, and links come sorted
        span, side = s.spans[s.labels[place] >> 1], s.labels[place] & 1
        at["work"] += span["stop"] - span["start"]
        for p in range(span["stop"] - 1, span["start"] - 1, -1):
            reach, near = s.reach[2 * s.paths[p]["node"] + side], here - s.paths[p]["length"]
            # Only the shortest routes can be partners, so a shorter one starts a new chain.
            s.chain[2 * p + side] = reach["last"] | -(near > reach["near"])
            reach["last"] += (2 * p + side - reach["last"]) * (near >= reach["near"])
            reach["near"] = max(near, reach["near"])


def _list_links(s: Scratch) -> bool:
    at = s.at[0]
    here = at["stamp"] * STRIDE
    for place in range(at["labels"]):
        s.nodes[s.labels[place] >> 1]["servers"] = 0
    for place in range(at["labels"]):
        label = s.labels[place]
        if s.marks[label ^ 1]["label"] == at["stamp"]:
            s.marks[label]["done"] = at["stamp"]
            at["shared"] += 1
            continue
        side, first = label & 1, at["links"]
        p, stop, least, count = s.spans[label >> 1]["start"], s.spans[label >> 1]["stop"], FAR, 0
        while p < stop:  # each walk is cut at its first node that the other side has
            path = s.paths[p]
            steps = here - s.reach[2 * path["node"] + 1 - side]["near"]
            meets = steps < STRIDE
            total = path["length"] + steps if meets else FAR + 1
            count = 0 if total < least else count
            least = min(least, total)
            s.cuts[count] = p
            count += total == least
            p = path["after"] if meets or path["length"] >= least else p + 1
        for i in range(count):
            if not _link(s, label, s.cuts[i]):
                return False
        _sort_links(s.links, first, at["links"])
    at["work"] += 10 * at["links"]
    return True


def _link(s: Scratch, label: int, p: int) -> bool:
    """Link a path to each of the other side's shortest routes to its last node."""
    at, node, own = s.at[0], s.paths[p]["node"], 2 * p + (label & 1)
    meeting, far_side = s.nodes[node], 2 * node + 1 - (label & 1)
    if meeting["meets"] != at["stamp"]:
        meeting["meets"], meeting["first"], meeting["count"] = at["stamp"], -1, 0
        s.meetings[at["meetings"]] = node
        at["meetings"] += 1
    s.entries[own] = _served_entry(s, node, label >> 1)
    other, is_new = s.reach[far_side]["last"], s.marks[far_side]["met"] != at["stamp"]
    s.marks[far_side]["met"] = at["stamp"]
    while other >= 0:
        if at["links"] == min(len(s.links), at["budget"]) or at["work"] > at["limit"]:
            return False
        link, origin = s.links[at["links"]], s.origins[other >> 1]
        link["label"], link["partner"] = label, origin["label"]
        link["own"], link["other"] = own, other
        link["weight"] = s.origins[p]["weight"] + origin["weight"]
        if is_new:
            s.entries[other] = _served_entry(s, node, int64(origin["label"]))
        at["links"] += 1
        other = s.chain[other]
    return True


def _sort_links(links: np.ndarray, start: int, stop: int) -> None:
    """Shell sort of one label's links."""
    gap = 1
    while gap < (stop - start) // 9:
        gap = 3 * gap + 1
    while gap:
        for j in range(start + gap, stop):
            while j >= start + gap and _sort_key(links[j]) < _sort_key(links[j - gap]):
                a, b = links[j], links[j - gap]
                a["partner"], b["partner"] = b["partner"], a["partner"]
                a["weight"], b["weight"] = b["weight"], a["weight"]
                a["own"], b["own"] = b["own"], a["own"]
                a["other"], b["other"] = b["other"], a["other"]
                j -= gap
        gap //= 3


def _sort_key(link: np.void) -> tuple[int, int, int, int]:
    return link["partner"], link["weight"], link["own"], link["other"]


def _sort_keys(keys: np.ndarray, count: int) -> None:
    """Shell sort."""
    gap = 1
    while gap < count // 16:
        gap = 3 * gap + 1
    while gap:
        for j in range(gap, count):
            key = keys[j]
            while j >= gap and keys[j - gap] > key:
                keys[j] = keys[j - gap]
                j -= gap
            keys[j] = key
        gap //= 3


def _served_entry(s: Scratch, node: int, label: int) -> int:
    """A label's entry in a meeting node's list, which is made if need be."""
    at, meeting = s.at[0], s.nodes[node]
    before, entry = -1, meeting["first"]
    while entry >= 0 and s.served[entry]["label"] < label:
        before, entry = entry, s.served[entry]["next"]
        at["work"] += 1
    if entry >= 0 and s.served[entry]["label"] == label:
        return entry
    new, entry_after = at["served"], entry
    s.served[new]["label"], s.served[new]["next"], s.served[new]["route"] = label, entry_after, -1
    if before < 0:
        meeting["first"] = new
    else:
        s.served[before]["next"] = new
    meeting["count"] += 1
    s.nodes[label]["servers"] += 1
    at["served"] += 1
    return new


def _rank_meetings(s: Scratch) -> None:
    """By the number of labels that they serve, and then by their own number."""
    count = s.at[0]["meetings"]
    for i in range(count):
        s.meetings[i] += s.nodes[s.meetings[i]]["count"] * len(s.nodes)
    _sort_keys(s.meetings, count)


def _select(s: Scratch) -> None:
    """Prune and select in one pass: whether a node is pruned depends only on those before it.

    A meeting node becomes a member, so a label can count as done on the wrong side.
    """
    at = s.at[0]
    stamp, done = at["stamp"], at["shared"]
    for rank in range(at["meetings"] - 1, -1, -1):
        if done == at["labels"]:
            break
        node = s.meetings[rank] % len(s.nodes)
        needed, entry = False, s.nodes[node]["first"]
        while entry >= 0:
            needed |= s.nodes[s.served[entry]["label"]]["servers"] == 1
            entry = s.served[entry]["next"]
        entry = s.nodes[node]["first"]
        while entry >= 0:
            label, entry = s.served[entry]["label"], s.served[entry]["next"]
            s.nodes[label]["servers"] -= not needed
            for side in range(2 * needed):
                mark = s.marks[2 * label + side]
                if mark["member"] == stamp and mark["done"] != stamp:
                    mark["done"] = s.marks[2 * node + side]["member"] = stamp
                    s.nodes[node]["selected"] = stamp
                    done += 1


# Each pair's best link, and the graphs.


def _is_selected(s: Scratch, link: np.void) -> bool:
    return s.nodes[s.paths[link["own"] >> 1]["node"]]["selected"] == s.at[0]["stamp"]


def _pick_paths(s: Scratch) -> bool:
    """File the best link of each pair of a label and a partner under its last link's node."""
    at, start = s.at[0], 0
    for i in range(at["links"]):
        last, following = s.links[i], s.links[min(i + 1, at["links"] - 1)]
        same_pair = following["label"] == last["label"] and following["partner"] == last["partner"]
        if same_pair and i + 1 < at["links"]:
            continue
        own, other = s.served[s.entries[last["own"]]], s.served[s.entries[last["other"]]]
        # A label keeps the first route filed for it, and only selected nodes' routes are read.
        if (own["route"] < 0 or other["route"] < 0) and _is_selected(s, last):
            matters = False
            for j in range(start, i):
                matters |= (own["route"] < 0) & (s.links[j]["own"] != last["own"])
                matters |= (other["route"] < 0) & (s.links[j]["other"] != last["other"])
            best = s.links[_best_link(s, start, i + 1) if matters else i]
            own["route"] = best["own"] if own["route"] < 0 else own["route"]
            other["route"] = best["other"] if other["route"] < 0 else other["route"]
            if at["work"] > at["limit"]:
                return False
        start = i + 1
    return True


def _best_link(s: Scratch, start: int, stop: int) -> int:
    """By fit, and then by sharing. A link with a repeat has set the record for sharing itself."""
    best = best_fit = record = -1
    for i in range(start, stop):
        link = s.links[i]
        if not _is_selected(s, link) or s.at[0]["work"] > s.at[0]["limit"]:
            continue
        fit = _fit(s, link["own"]) + _fit(s, link["other"])
        if fit > best_fit:
            walks = max(
                s.origins[link["own"] >> 1]["walks"], s.origins[link["other"] >> 1]["walks"]
            )
            best, best_fit, record = i, fit, -(walks > 1)  # -1: to be worked out if it is needed
        elif fit == best_fit:
            record = _link_sharing(s, s.links[best]) if record < 0 else record
            sharing = _link_sharing(s, link)
            if sharing > record:
                best, record = i, sharing
    return max(best, start)


def _fit(s: Scratch, route: int) -> int:
    fit, p = 0, route >> 1
    s.at[0]["work"] += s.paths[p]["length"]
    while p >= 0:
        fit += s.marks[2 * s.paths[p]["node"] + (route & 1)]["member"] == s.at[0]["stamp"]
        p = s.paths[p]["shorter"]
    return fit


def _link_sharing(s: Scratch, link: np.void) -> int:
    if s.at[0]["pools"] == 0:
        _fill_pools(s)
    return _sharing(s, link["own"]) + _sharing(s, link["other"])


def _fill_pools(s: Scratch) -> None:
    """An open label's pool is the nodes on the own paths of its links."""
    at = s.at[0]
    for i in range(at["links"]):
        label, p = s.links[i]["label"], s.links[i]["own"] >> 1
        while p >= 0 and s.origins[p]["pooled"] != at["stamp"]:  # an open label has one side
            s.origins[p]["pooled"] = at["stamp"]
            mark = s.marks[2 * s.paths[p]["node"] + (label & 1)]
            if mark["pooled"] != at["stamp"]:
                mark["pooled"], mark["pool"] = at["stamp"], -1
            if mark["pool"] < 0 or s.pools[mark["pool"]]["label"] != label >> 1:
                entry = s.pools[at["pools"]]
                entry["label"], entry["previous"] = label >> 1, mark["pool"]
                mark["pool"], at["pools"] = at["pools"], at["pools"] + 1
            p = s.paths[p]["shorter"]


def _sharing(s: Scratch, route: int) -> int:
    """A route's largest overlap with the pool of another open label of its side."""
    at, p = s.at[0], route >> 1
    at["tick"] += 1
    most, start = 0, s.origins[p]["label"]
    while p >= 0:
        mark = s.marks[2 * s.paths[p]["node"] + (route & 1)]
        entry = mark["pool"] if mark["pooled"] == at["stamp"] else -1
        while entry >= 0:
            at["work"] += 1
            if s.pools[entry]["label"] != start:
                label = s.nodes[s.pools[entry]["label"]]
                label["hits"] = label["hits"] + 1 if label["tick"] == at["tick"] else 1
                label["tick"], most = at["tick"], max(most, label["hits"])
            entry = s.pools[entry]["previous"]
        p = s.paths[p]["shorter"]
    return most


def _build(s: Scratch, counts: np.ndarray) -> None:
    """Here a label is done once it is shared or built, which starts anew."""
    at = s.at[0]
    stamp, done, selected = at["stamp"], at["shared"], 0
    for place in range(at["labels"]):
        label = s.labels[place]
        s.marks[label]["done"] = stamp * (s.marks[label ^ 1]["label"] == stamp)
        _add_to_graph(s, 2 * s.spans[label >> 1]["start"] + (label & 1), counts)
    for i in range(at["meetings"]):
        s.meetings[selected] = node = s.meetings[i] % len(s.nodes)
        selected += s.nodes[node]["selected"] == stamp
    _sort_keys(s.meetings, selected)
    for i in range(selected):
        if done == at["labels"]:
            break
        entry, sides, shortest_true, shortest_pred = s.nodes[s.meetings[i]]["first"], 0, -1, -1
        while entry >= 0:
            filed, entry = s.served[entry], s.served[entry]["next"]
            route = int64(filed["route"])
            if route < 0:
                continue
            mark = s.marks[2 * filed["label"] + (route & 1)]
            if mark["done"] != stamp:
                mark["done"] = stamp
                _add_to_graph(s, route, counts)
                done, sides = done + 1, sides | 1 << (route & 1)
            rival = shortest_pred if route & 1 else shortest_true
            if rival < 0 or s.paths[route >> 1]["length"] < s.paths[rival >> 1]["length"]:
                shortest_true = shortest_true if route & 1 else route
                shortest_pred = route if route & 1 else shortest_pred
        if sides == 1 or sides == 2:
            _add_to_graph(s, shortest_pred if sides == 1 else shortest_true, counts)


def _add_to_graph(s: Scratch, route: int, counts: np.ndarray) -> None:
    stamp, p, side = s.at[0]["stamp"], route >> 1, route & 1
    added = shared = 0
    while p >= 0:
        mark = 2 * s.paths[p]["node"] + side
        is_new = s.marks[mark]["graph"] != stamp
        s.marks[mark]["graph"] = stamp
        added, shared = added + is_new, shared + (is_new & (s.marks[mark ^ 1]["graph"] == stamp))
        p = s.paths[p]["shorter"]
    counts[3] += shared
    counts[4 + side] += added
