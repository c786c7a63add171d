"""The kernel of the HEMKit-compatible measures, quirks included. docs/bioasq.md lists the steps.

Nodes are numbered in the order of their HEMKit numbers: END stands for -1, in which every walk
ends, and TOP for 0.

Side 0 is the truth and side 1 the prediction. Node n has a *mark* on each side, numbered
``2 * n + side``, so ``mark >> 1`` is its node, ``mark & 1`` its side and ``mark ^ 1`` the same
node's mark on the other side. Each sample has a new *stamp*, and a flag is set by writing the
stamp into it, so nothing has to be cleared between samples. Linked lists end in -1.

A *path* is a prefix of a walk, held as its last node and a link to the path one shorter. A label's
paths are listed once for all samples, depth first with parents in rising order, so comparing two
paths' positions compares them as number sequences. Walks that are equal once cut are one path
here: only whether there are several has an effect. A *route* is a path on a side: 2p + side.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._utils import limits
from sklearn_hier.metrics._kernels.runner import GAVE_UP, Kernel, Memory, Problem, int64, unsigned

END, TOP = 0, 1
WORK_PER_CALL = 10_000_000
BUDGET = 500_000_000  # steps for one sample
FAR = 2**28

# A mark's `near` holds `stamp * STRIDE - steps`, so that earlier samples' marks read as too far.
STRIDE = 4 * limits.DEPTH


_COUNTERS = {
    "stamp": "i8",
    "distance": "i8",  # HEMKit's D: how far up a walk goes
    "shared": "i8",  # the labels that are on both sides, counted once for each side
    # How much of the array of the same name is in use.
    "labels": "i8",
    "paths": "i8",
    "pools": "i8",
    "links": "i8",
    "meetings": "i8",
    "served": "i8",
    # As `Kernel` describes them.
    "work": "i8",
    "budget": "i8",
    "limit": "i8",  # the work at which this sample is given up
    "tick": "i8",  # a stamp for each call of `_sharing`
}
_SPAN = {"start": "i4", "stop": "i4"}
_PATH = {
    "node": "i4",  # its last node
    "length": "i4",
    "shorter": "i4",  # the path without that node, or -1
    "after": "i4",  # the first path past all its extensions
}
_ORIGIN = {
    "weight": "i8",  # the sum of its nodes' HEMKit numbers
    "label": "i4",  # where it starts
    "walks": "i4",  # how many walks begin with it
    "pooled": "i4",  # flag: its nodes are in its label's pool
}
_REACH = {
    "near": "i8",  # the steps from the side's nearest label; see STRIDE
    "last": "i4",  # where the chain of the shortest routes to it starts
}
_MARK = {
    "seen": "i4",  # flag: it is within D + 1 steps of a label of the side
    "above": "i4",  # flag: and it is above such a label
    "label": "i4",  # flag: it is a label that is left by reducing
    "member": "i4",  # flag: it is such a label, or a selected meeting node
    "done": "i4",  # flag: the label needs nothing more
    "graph": "i4",  # flag: it is in the side's graph
    "met": "i4",  # flag: the side's routes to it have their entries in `served`
    "pooled": "i4",  # flag: `pool` is of this sample
    "pool": "i4",  # where its list in `pools` starts
}
_NODE = {
    # As a meeting node.
    "meets": "i4",  # flag: it is one
    "first": "i4",  # where its list in `served` starts
    "count": "i4",  # the length of that list
    "selected": "i4",  # flag
    # As a label.
    "servers": "i4",  # the meeting nodes that serve it, and are not pruned
    "hits": "i4",  # the nodes that its pool shares with one route
    "tick": "i8",  # the call of `_sharing` that counted those
}
_LINK = {
    "weight": "i8",
    "label": "i4",  # as a mark number
    "partner": "i4",  # a label of the other side
    "own": "i4",  # the label's route to the meeting node
    "other": "i4",  # the partner's route to it
}
_SERVED = {"label": "i4", "next": "i4", "route": "i4"}
_POOL = {"label": "i4", "previous": "i4"}


class WalkScratch(NamedTuple):
    counters: np.ndarray  # one record
    numbers: np.ndarray  # by node
    spans: np.ndarray  # by node: its range of paths, once it has been a label
    paths: np.ndarray
    origins: np.ndarray  # by path: what only links need
    chain: np.ndarray  # by route: the previous one of its side that ends in the same node
    entries: np.ndarray  # by route: its label's entry in the list of the node where it ends
    reach: np.ndarray  # by node and side: the walks that come there
    marks: np.ndarray  # by node and side
    nodes: np.ndarray  # by node: what has no side
    queue: np.ndarray
    labels: np.ndarray  # those left by reducing, as mark numbers: true ones, then predicted
    cuts: np.ndarray  # the paths of one label that end where they meet the other side
    links: np.ndarray  # by label, then by partner, weight, own route and partner's route
    meetings: np.ndarray  # the meeting nodes, as keys to be sorted
    served: np.ndarray  # linked lists of each meeting node's labels, by rising number
    pools: np.ndarray  # linked lists of the open labels whose pool has a node


def make_scratch(numbers: np.ndarray, max_distance: int, memory: Memory) -> WalkScratch:
    """Working memory for one thread."""
    n_nodes, n_paths, n_links = len(numbers), limits.HEMKIT_PATHS, limits.HEMKIT_LINKS
    counters = memory.records(1, _COUNTERS)
    counters[0]["distance"] = max_distance
    counters[0]["budget"] = min(BUDGET, memory.work)
    return WalkScratch(
        counters=counters,
        numbers=memory.given(numbers),
        spans=memory.records(n_nodes, _SPAN),
        paths=memory.records(n_paths, _PATH),
        origins=memory.records(n_paths, _ORIGIN),
        chain=memory.zeros(2 * n_paths),
        entries=memory.zeros(2 * n_paths),
        reach=memory.records(2 * n_nodes, _REACH),
        marks=memory.records(2 * n_nodes, _MARK),
        nodes=memory.records(n_nodes, _NODE),
        queue=memory.zeros(n_nodes + 1),
        labels=memory.zeros(2 * n_nodes),
        cuts=memory.zeros(n_paths + 1),
        links=memory.records(n_links, _LINK),
        meetings=memory.zeros(n_nodes, np.int64),
        served=memory.records(2 * n_links + 1, _SERVED),
        pools=memory.records(n_paths, _POOL),
    )


@Kernel
def count_rows(
    problem: Problem, scratch: WalkScratch, start: int, stop: int, out: np.ndarray
) -> int:
    """Write (overlap, true, predicted) of both measures for rows from `start`; return the next."""
    counters = scratch.counters[0]
    counters["work"] = 0
    for row in range(start, stop):
        true = problem.true[problem.true_start[row] : problem.true_start[row + 1]]
        pred = problem.pred[problem.pred_start[row] : problem.pred_start[row + 1]]
        counters["limit"] = counters["work"] + counters["budget"]
        counts = out[row]
        for column in range(6):
            counts[column] = 0
        if len(true) and len(pred) and not _count(problem, scratch, true, pred, counts):
            counts[0] = GAVE_UP
            return row + 1
        if counters["work"] > min(WORK_PER_CALL, counters["budget"]):
            return row + 1
    return stop


def _count(
    problem: Problem, scratch: WalkScratch, true: np.ndarray, pred: np.ndarray, counts: np.ndarray
) -> bool:
    counters = scratch.counters[0]
    counters["stamp"] += 1
    counters["labels"] = counters["shared"] = counters["pools"] = counters["links"] = counters[
        "meetings"
    ] = counters["served"] = 0
    for side in range(2):
        _extend(problem, scratch, pred if side else true, side, counts)
    if not _load(problem, scratch):
        if counters["work"] > counters["limit"]:
            return False
        # The table is full, so a second try starts from an empty one.
        counters["paths"] = 0
        for node in range(len(scratch.spans)):
            scratch.spans[node]["stop"] = 0
        counters["work"] += len(scratch.spans)
        if not _load(problem, scratch):
            return False
    _mark_walks(scratch)
    if not _list_links(scratch):
        return False
    _rank_meetings(scratch)
    _select(scratch)
    if not _pick_paths(scratch):
        return False
    _build(scratch, counts)
    return True


def _extend(
    problem: Problem, scratch: WalkScratch, labels: np.ndarray, side: int, counts: np.ndarray
) -> None:
    """Count the nodes within D + 1 steps of a side, and keep the labels that are not among them."""
    counters = scratch.counters[0]
    stamp = counters["stamp"]
    start, stop = 0, len(labels)  # the part of the queue whose parents come next
    for i in range(stop):
        label = labels[unsigned(i)]
        scratch.queue[unsigned(i)] = label
        scratch.marks[unsigned(2 * label + side)]["seen"] = stamp
    for _ in range(counters["distance"] + 1):
        first, start = start, stop
        for i in range(first, start):
            node = scratch.queue[unsigned(i)]
            first_edge = problem.parent_start[unsigned(node)]
            edge_stop = problem.parent_start[unsigned(node + 1)]
            for edge in range(first_edge, edge_stop):
                parent = problem.parents[unsigned(edge)]
                mark = scratch.marks[unsigned(2 * parent + side)]
                # The parent is always written and only sometimes kept, which needs no branch.
                scratch.queue[unsigned(stop)] = parent
                if mark["seen"] != stamp:
                    stop += 1
                mark["above"] = mark["seen"] = stamp
        if start == stop:
            break
    counts[1 + side] = stop
    if side == 1:
        overlap = 0
        for i in range(stop):
            node = scratch.queue[unsigned(i)]
            if scratch.marks[unsigned(2 * node)]["seen"] == stamp:
                overlap += 1
        counts[0] = overlap
    counters["work"] += stop
    for label in labels:
        mark = scratch.marks[unsigned(2 * label + side)]
        if mark["above"] != stamp:
            mark["label"] = mark["member"] = stamp
            scratch.labels[counters["labels"]] = 2 * label + side
            counters["labels"] += 1


# The table of each label's paths, filled as labels are met.


def _load(problem: Problem, scratch: WalkScratch) -> bool:
    for place in range(scratch.counters[0]["labels"]):
        label = scratch.labels[place] >> 1
        if scratch.spans[label]["stop"] == 0 and not _list_paths(problem, scratch, label):
            return False
    return True


def _list_paths(problem: Problem, scratch: WalkScratch, label: int) -> bool:
    """A path's `after` is first its next edge to try, and then the path past all its extensions."""
    counters = scratch.counters[0]
    start, node = counters["paths"], label
    current: Any = -1
    while node >= 0:
        counters["work"] += 5
        if counters["paths"] == len(scratch.paths) or counters["work"] > counters["limit"]:
            return False
        path, origin = (
            scratch.paths[unsigned(counters["paths"])],
            scratch.origins[unsigned(counters["paths"])],
        )
        path["node"] = node
        path["shorter"] = current
        path["after"] = problem.parent_start[unsigned(node)]
        path["length"] = 0
        origin["label"] = label
        origin["weight"] = scratch.numbers[unsigned(node)]
        origin["walks"] = 1 if node == END else 0
        if current >= 0:
            path["length"] = scratch.paths[current]["length"] + 1
            origin["weight"] += scratch.origins[current]["weight"]
        current = counters["paths"]
        counters["paths"] += 1
        if node != END and (node == TOP or path["length"] == counters["distance"]):
            path["after"] = len(problem.parents)  # Its only extension is to END.
            node = END
            continue
        node = -1
        while node < 0 and current >= 0:  # Back up to a path that has another parent to try.
            path = scratch.paths[current]
            if path["after"] < problem.parent_start[unsigned(path["node"] + 1)]:
                node = problem.parents[unsigned(path["after"])]
                path["after"] += 1
            else:
                path["after"] = counters["paths"]
                walks = scratch.origins[current]["walks"]
                current = path["shorter"]
                if current >= 0:
                    scratch.origins[current]["walks"] += walks
    scratch.spans[label]["start"], scratch.spans[label]["stop"] = start, counters["paths"]
    return True


# Links, and their meeting nodes.


def _mark_walks(scratch: WalkScratch) -> None:
    """Note at each node how near each side is, and chain the routes that end there."""
    counters = scratch.counters[0]
    here = counters["stamp"] * STRIDE
    for place in range(
        counters["labels"] - 1, -1, -1
    ):  # so that chains rise, and links come sorted
        span, side = scratch.spans[scratch.labels[place] >> 1], scratch.labels[place] & 1
        counters["work"] += span["stop"] - span["start"]
        for p in range(span["stop"] - 1, span["start"] - 1, -1):
            path, route = scratch.paths[unsigned(p)], 2 * p + side
            reach = scratch.reach[unsigned(2 * path["node"] + side)]
            near, nearest, last = here - path["length"], reach["near"], reach["last"]
            # Only the shortest routes can be partners, so a shorter one starts a new chain.
            scratch.chain[unsigned(route)] = -1 if near > nearest else last
            reach["last"] = route if near >= nearest else last
            reach["near"] = max(near, nearest)


def _list_links(scratch: WalkScratch) -> bool:
    counters = scratch.counters[0]
    for place in range(counters["labels"]):
        scratch.nodes[scratch.labels[place] >> 1]["servers"] = 0
    for place in range(counters["labels"]):
        label = scratch.labels[place]
        if scratch.marks[label ^ 1]["label"] == counters["stamp"]:
            scratch.marks[label]["done"] = counters["stamp"]
            counters["shared"] += 1
            continue
        first_link = counters["links"]
        for i in range(_list_shortest_cuts(scratch, label)):
            if not _link(scratch, label, scratch.cuts[unsigned(i)]):
                return False
        _sort_links(scratch.links, first_link, counters["links"])
    counters["work"] += 10 * counters["links"]
    return True


def _list_shortest_cuts(scratch: WalkScratch, label: int) -> int:
    """Cut each of a label's walks at its first node that the other side reaches, and keep in `cuts`
    those on which the way to the other side is shortest. Return their number."""
    here = scratch.counters[0]["stamp"] * STRIDE
    span, other_side = scratch.spans[unsigned(label >> 1)], 1 - (label & 1)
    p, stop = span["start"], span["stop"]
    shortest, count = FAR, 0
    while p < stop:
        path = scratch.paths[unsigned(p)]
        steps_down = here - scratch.reach[unsigned(2 * path["node"] + other_side)]["near"]
        meets = steps_down < STRIDE
        length = path["length"] + steps_down if meets else FAR + 1
        if length < shortest:
            count = 0
        shortest = min(shortest, length)
        scratch.cuts[unsigned(count)] = p
        if length == shortest:
            count += 1
        skips_extensions = meets or path["length"] >= shortest
        p = path["after"] if skips_extensions else p + 1
    return count


def _link(scratch: WalkScratch, label: int, p: int) -> bool:
    """Link a path to each of the other side's shortest routes to its last node."""
    counters = scratch.counters[0]
    node, side = scratch.paths[unsigned(p)]["node"], label & 1
    meeting = scratch.nodes[unsigned(node)]
    if meeting["meets"] != counters["stamp"]:
        meeting["meets"] = counters["stamp"]
        meeting["first"] = -1
        meeting["count"] = 0
        scratch.meetings[unsigned(counters["meetings"])] = node
        counters["meetings"] += 1
    own = 2 * p + side
    scratch.entries[unsigned(own)] = _served_entry(scratch, node, label >> 1)
    other_mark = 2 * node + 1 - side
    is_first_meeting = scratch.marks[unsigned(other_mark)]["met"] != counters["stamp"]
    scratch.marks[unsigned(other_mark)]["met"] = counters["stamp"]
    other = scratch.reach[unsigned(other_mark)]["last"]
    while other >= 0:
        if (
            counters["links"] == min(len(scratch.links), counters["budget"])
            or counters["work"] > counters["limit"]
        ):
            return False
        link, origin = (
            scratch.links[unsigned(counters["links"])],
            scratch.origins[unsigned(other >> 1)],
        )
        link["label"], link["partner"] = label, origin["label"]
        link["own"], link["other"] = own, other
        link["weight"] = scratch.origins[unsigned(p)]["weight"] + origin["weight"]
        if is_first_meeting:
            scratch.entries[unsigned(other)] = _served_entry(scratch, node, int64(origin["label"]))
        counters["links"] += 1
        other = scratch.chain[unsigned(other)]
    return True


def _sort_links(links: np.ndarray, start: int, stop: int) -> None:
    """Shell sort of one label's links."""
    gap = 1
    while gap < (stop - start) // 9:
        gap = 3 * gap + 1
    while gap:
        for j in range(start + gap, stop):
            while j >= start + gap:
                a, b = links[unsigned(j)], links[unsigned(j - gap)]
                if not _sort_key(a) < _sort_key(b):
                    break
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
            key = keys[unsigned(j)]
            while j >= gap and keys[unsigned(j - gap)] > key:
                keys[unsigned(j)] = keys[unsigned(j - gap)]
                j -= gap
            keys[unsigned(j)] = key
        gap //= 3


def _served_entry(scratch: WalkScratch, node: int, label: int) -> int:
    """A label's entry in a meeting node's list, which is made if need be."""
    counters, meeting = scratch.counters[0], scratch.nodes[unsigned(node)]
    before, entry = -1, meeting["first"]
    while entry >= 0 and scratch.served[entry]["label"] < label:
        before, entry = entry, scratch.served[entry]["next"]
        counters["work"] += 1
    if entry >= 0 and scratch.served[entry]["label"] == label:
        return entry
    new = counters["served"]
    served = scratch.served[unsigned(new)]
    served["label"] = label
    served["next"] = entry
    served["route"] = -1
    if before < 0:
        meeting["first"] = new
    else:
        scratch.served[before]["next"] = new
    meeting["count"] += 1
    scratch.nodes[label]["servers"] += 1
    counters["served"] += 1
    return new


def _rank_meetings(scratch: WalkScratch) -> None:
    """By the number of labels that they serve, and then by their own number."""
    count = scratch.counters[0]["meetings"]
    for i in range(count):
        scratch.meetings[i] += scratch.nodes[scratch.meetings[i]]["count"] * len(scratch.nodes)
    _sort_keys(scratch.meetings, count)


def _select(scratch: WalkScratch) -> None:
    """Prune and select in one pass: whether a node is pruned depends only on those before it.

    A meeting node becomes a member, so a label can count as done on the wrong side.
    """
    counters = scratch.counters[0]
    stamp, done = counters["stamp"], counters["shared"]
    for rank in range(counters["meetings"] - 1, -1, -1):
        if done == counters["labels"]:
            break
        node = scratch.meetings[rank] % len(scratch.nodes)
        is_needed = False  # It is, if it alone serves some label.
        entry = scratch.nodes[node]["first"]
        while entry >= 0:
            label = scratch.served[entry]["label"]
            is_needed |= scratch.nodes[unsigned(label)]["servers"] == 1
            entry = scratch.served[entry]["next"]
        entry = scratch.nodes[node]["first"]
        while entry >= 0:
            label = scratch.served[entry]["label"]
            entry = scratch.served[entry]["next"]
            if not is_needed:
                scratch.nodes[unsigned(label)]["servers"] -= 1
                continue
            for side in range(2):
                mark = scratch.marks[unsigned(2 * label + side)]
                if mark["member"] == stamp and mark["done"] != stamp:
                    mark["done"] = scratch.marks[2 * node + side]["member"] = stamp
                    scratch.nodes[node]["selected"] = stamp
                    done += 1


# Each pair's best link, and the graphs.


def _is_selected(scratch: WalkScratch, link: np.void) -> bool:
    meeting_node = scratch.paths[unsigned(link["own"] >> 1)]["node"]
    return scratch.nodes[unsigned(meeting_node)]["selected"] == scratch.counters[0]["stamp"]


def _pick_paths(scratch: WalkScratch) -> bool:
    """File the best link of each pair of a label and a partner under its last link's node."""
    counters = scratch.counters[0]
    start = int64(0)  # the pair's first link
    for i in range(counters["links"]):
        last = scratch.links[unsigned(i)]
        if i + 1 < counters["links"]:
            following = scratch.links[unsigned(i + 1)]
            if following["label"] == last["label"] and following["partner"] == last["partner"]:
                continue
        own = scratch.served[unsigned(scratch.entries[unsigned(last["own"])])]
        other = scratch.served[unsigned(scratch.entries[unsigned(last["other"])])]
        # A label keeps the first route filed for it, and only selected nodes' routes are read.
        if (own["route"] < 0 or other["route"] < 0) and _is_selected(scratch, last):
            choice_matters = False
            for j in range(start, i):
                rival = scratch.links[unsigned(j)]
                choice_matters |= (own["route"] < 0) & (rival["own"] != last["own"])
                choice_matters |= (other["route"] < 0) & (rival["other"] != last["other"])
            best = scratch.links[_best_link(scratch, start, i + 1) if choice_matters else i]
            if own["route"] < 0:
                own["route"] = best["own"]
            if other["route"] < 0:
                other["route"] = best["other"]
            if counters["work"] > counters["limit"]:
                return False
        start = i + 1
    return True


def _best_link(scratch: WalkScratch, start: int, stop: int) -> int:
    """By fit, and then by sharing. A link with a repeat has set the record for sharing itself."""
    best = best_fit = record = -1
    for i in range(start, stop):
        link = scratch.links[i]
        if (
            not _is_selected(scratch, link)
            or scratch.counters[0]["work"] > scratch.counters[0]["limit"]
        ):
            continue
        fit = _fit(scratch, link["own"]) + _fit(scratch, link["other"])
        if fit > best_fit:
            best, best_fit = i, fit
            own, other = scratch.origins[link["own"] >> 1], scratch.origins[link["other"] >> 1]
            has_repeat = max(own["walks"], other["walks"]) > 1
            record = -1 if has_repeat else 0  # -1 is worked out only if it is needed.
        elif fit == best_fit:
            if record < 0:
                record = _link_sharing(scratch, scratch.links[best])
            sharing = _link_sharing(scratch, link)
            if sharing > record:
                best, record = i, sharing
    return max(best, start)


def _fit(scratch: WalkScratch, route: int) -> int:
    """How many of a route's nodes are members of its side."""
    counters = scratch.counters[0]
    p, side = route >> 1, route & 1
    counters["work"] += scratch.paths[p]["length"]
    fit = 0
    while p >= 0:
        if (
            scratch.marks[unsigned(2 * scratch.paths[p]["node"] + side)]["member"]
            == counters["stamp"]
        ):
            fit += 1
        p = scratch.paths[p]["shorter"]
    return fit


def _link_sharing(scratch: WalkScratch, link: np.void) -> int:
    if scratch.counters[0]["pools"] == 0:
        _fill_pools(scratch)
    return _sharing(scratch, link["own"]) + _sharing(scratch, link["other"])


def _fill_pools(scratch: WalkScratch) -> None:
    """An open label's pool is the nodes on the own paths of its links."""
    counters = scratch.counters[0]
    for i in range(counters["links"]):
        label, p = scratch.links[i]["label"], scratch.links[i]["own"] >> 1
        while (
            p >= 0 and scratch.origins[p]["pooled"] != counters["stamp"]
        ):  # an open label has one side
            scratch.origins[p]["pooled"] = counters["stamp"]
            mark = scratch.marks[2 * scratch.paths[p]["node"] + (label & 1)]
            if mark["pooled"] != counters["stamp"]:
                mark["pooled"], mark["pool"] = counters["stamp"], -1
            if mark["pool"] < 0 or scratch.pools[mark["pool"]]["label"] != label >> 1:
                entry = scratch.pools[counters["pools"]]
                entry["label"], entry["previous"] = label >> 1, mark["pool"]
                mark["pool"] = counters["pools"]
                counters["pools"] += 1
            p = scratch.paths[p]["shorter"]


def _sharing(scratch: WalkScratch, route: int) -> int:
    """A route's largest overlap with the pool of another open label of its side."""
    counters, p = scratch.counters[0], route >> 1
    counters["tick"] += 1
    most, start = 0, scratch.origins[p]["label"]
    while p >= 0:
        mark = scratch.marks[2 * scratch.paths[p]["node"] + (route & 1)]
        entry = mark["pool"] if mark["pooled"] == counters["stamp"] else -1
        while entry >= 0:
            counters["work"] += 1
            if scratch.pools[entry]["label"] != start:
                label = scratch.nodes[scratch.pools[entry]["label"]]
                if label["tick"] != counters["tick"]:
                    label["tick"], label["hits"] = counters["tick"], 0
                label["hits"] += 1
                most = max(most, label["hits"])
            entry = scratch.pools[entry]["previous"]
        p = scratch.paths[p]["shorter"]
    return most


def _build(scratch: WalkScratch, counts: np.ndarray) -> None:
    """Count the two graphs. The flag `done` starts anew: here it means shared, or connected."""
    counters = scratch.counters[0]
    stamp = counters["stamp"]
    for place in range(counters["labels"]):
        label = scratch.labels[unsigned(place)]
        is_shared = scratch.marks[unsigned(label ^ 1)]["label"] == stamp
        scratch.marks[unsigned(label)]["done"] = stamp if is_shared else 0
        label_alone = scratch.spans[unsigned(label >> 1)]["start"]
        _add_to_graph(scratch, 2 * label_alone + (label & 1), counts)
    n_selected = int64(0)
    for i in range(counters["meetings"]):
        node = scratch.meetings[unsigned(i)] % len(scratch.nodes)
        scratch.meetings[unsigned(n_selected)] = node
        if scratch.nodes[unsigned(node)]["selected"] == stamp:
            n_selected += 1
    _sort_keys(scratch.meetings, n_selected)
    n_done = counters["shared"]
    for i in range(n_selected):
        if n_done == counters["labels"]:
            break
        n_done += _connect(scratch, scratch.meetings[unsigned(i)], counts)


def _connect(scratch: WalkScratch, node: int, counts: np.ndarray) -> int:
    """Add the routes filed under a meeting node whose labels are not done; return their number.

    If all of those are on one side, the other side's shortest route is added too.
    """
    stamp = scratch.counters[0]["stamp"]
    n_true = n_pred = 0
    shortest_true = shortest_pred = int64(-1)
    entry = scratch.nodes[unsigned(node)]["first"]
    while entry >= 0:
        filed = scratch.served[entry]
        entry = filed["next"]
        route = int64(filed["route"])
        if route < 0:
            continue
        side = route & 1
        mark = scratch.marks[unsigned(2 * filed["label"] + side)]
        if mark["done"] != stamp:
            mark["done"] = stamp
            _add_to_graph(scratch, route, counts)
            n_true += 1 - side
            n_pred += side
        if side == 0:
            shortest_true = _shorter_route(scratch, shortest_true, route)
        else:
            shortest_pred = _shorter_route(scratch, shortest_pred, route)
    if n_true > 0 and n_pred == 0:
        _add_to_graph(scratch, shortest_pred, counts)
    elif n_pred > 0 and n_true == 0:
        _add_to_graph(scratch, shortest_true, counts)
    return n_true + n_pred


def _shorter_route(scratch: WalkScratch, earlier: int, later: int) -> int:
    """The earlier route wins a tie, unless it is -1."""
    if earlier < 0 or scratch.paths[later >> 1]["length"] < scratch.paths[earlier >> 1]["length"]:
        return later
    return earlier


def _add_to_graph(scratch: WalkScratch, route: int, counts: np.ndarray) -> None:
    """Put a route's nodes into its side's graph. The route -1 has none."""
    stamp = scratch.counters[0]["stamp"]
    p, side = route >> 1, route & 1
    added = shared = 0
    while p >= 0:
        mark = 2 * scratch.paths[p]["node"] + side
        # Whether it is new cannot be predicted, so adding 0 or 1 is quicker here than a branch.
        is_new = scratch.marks[unsigned(mark)]["graph"] != stamp
        is_on_other_side = scratch.marks[unsigned(mark ^ 1)]["graph"] == stamp
        scratch.marks[unsigned(mark)]["graph"] = stamp
        added += is_new
        shared += is_new & is_on_other_side
        p = scratch.paths[p]["shorter"]
    counts[3] += shared
    counts[4 + side] += added
