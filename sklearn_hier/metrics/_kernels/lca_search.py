"""The search behind the exact LCA measure.

For each sample:

1. Mark each side's distance to all its ancestors, dropping labels above other labels.
2. List *tasks*: one for each unshared label, which needs a path to a candidate LCA, and one for
   each bridge that may be needed. A task with one possible outcome is carried out at once.
3. List the other tasks' *options*. An option sets one side's bit in some *cells*; a cell stands
   for a node, or for a node's use as an LCA.
4. Take the tasks in a connected order. A state is the bits of the cells that later tasks can
   still touch, so of two partial choices with the same state only the cheaper one is kept. The
   four criteria add up over cells, and are packed into one integer cost.

A sample that outgrows the scratch space or the budget is given up, never approximated.

Side 0 is the truth and side 1 the prediction. Node n has a *mark* on each side, numbered
``2 * n + side``, so ``mark >> 1`` is its node, ``mark & 1`` its side and ``mark ^ 1`` the same
node's mark on the other side. Each sample has a new *stamp*, and a flag is set by writing the
stamp into it, so nothing has to be cleared between samples. Linked lists end in -1.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sklearn_hier._utils import limits
from sklearn_hier.metrics._kernels.runner import (
    GAVE_UP,
    Kernel,
    Memory,
    Problem,
    boolean,
    int32,
    int64,
    unsigned,
)

# The sizes of the scratch arrays.
ENTRIES = limits.LCA_ANCESTOR_PAIRS
TASKS = 2**17
HEADS = 2**18
OPTIONS = 2**16
ITEMS = 2**18
CELLS = 2**13
STATES = 2**16
PATHS = 4096  # for one label and one ancestor
SLOTS = 62  # cells alive at once: the bits of a state
BUDGET = 5_000_000  # state expansions for one sample
WORK_PER_CALL = 10_000_000

# A mark holds `stamp * STRIDE - distance`, so that marks left by earlier samples read as
# farther than any real pair of distances, and never need clearing.
STRIDE = 4 * limits.DEPTH

# Cost digits, most important first. Each total stays below BASE, since CELLS is small.
BASE = 2**15
COST_LCA, COST_NODE, COST_OVERLAP, COST_TRUE = BASE**3, BASE**2, -BASE, 1


_COUNTERS = {
    "stamp": "i8",
    # How much of the array of the same name is in use.
    "entries": "i8",
    "forks": "i8",
    "labels": "i8",
    "lcas": "i8",
    "tasks": "i8",
    "heads": "i8",
    "options": "i8",
    "items": "i8",
    "cells": "i8",
    "touches": "i8",
    # As `Kernel` describes them.
    "work": "i8",
    "budget": "i8",
    # The sample's three counts so far.
    "overlap": "i8",
    "true": "i8",
    "pred": "i8",
}
_ROW = {
    "start": "i4",
    "stop": "i4",  # 0 until the node has been a label
    "seen": "i4",  # the node's latest entry as an ancestor
}
_ENTRY = {"node": "i4", "distance": "i4"}
_FORK = {
    "below": "i4",  # an entry one step nearer to the label
    "fork": "i4",  # the fork that holds the next such entry
}
_TRAIL = _FORK | {"paths": "i4"}  # the number of shortest paths, up to PATHS + 1
_MARK = {
    "near": "i8",  # the distance to the side's nearest label; see STRIDE
    "last": "i4",  # the last entry that reached the node, where its chain starts
    "member": "i4",  # flag: it is in the side's graph
    "chose": "i4",  # flag: a label of the side must have it as its LCA
    "offered": "i4",  # flag: a label of the side may have it as its LCA
    "listed": "i4",  # flag, on side 0 only: it is in `lcas`
    "cell": "i4",  # the cell whose key is this mark's number, if it has been made
}
_TASK = {
    "side": "i4",
    "bridge": "i4",  # the LCA that the bridge leads to; -1 for a label's task
    "guard": "i4",  # that LCA's cell, whose bits say whether the bridge is needed; or -1
    "done": "i4",
    # Its ranges of `heads`, `options` and `touches`.
    "head": "i4",
    "head_stop": "i4",
    "option": "i4",
    "option_stop": "i4",
    "touch": "i4",
    "touch_stop": "i4",
}
_OPTION = {
    "item": "i4",
    "item_stop": "i4",
    "mask": "i8",  # the bits of the state that it sets
    "cost": "i8",  # of its cells that have no bit
}
_CELL = {
    "key": "i4",  # 2n for node n, and 2n + 1 for its use as an LCA
    "fixed": "i4",  # what was forced before the search: bit 0 by the truth, bit 1 by the prediction
    "users": "i4",  # the open tasks that touch it
    "touch": "i4",  # the last of its touches
    "bit": "i8",  # its bit of the state, or 0
}
_TOUCH = {"task": "i4", "cell": "i4", "previous": "i4"}
_STEP = {"entry": "i4", "fork": "i4"}
_STATE = {"true": "i8", "pred": "i8", "cost": "i8"}


class Scratch(NamedTuple):
    counters: np.ndarray  # one record
    rows: np.ndarray  # by node: its range of entries, once it has been a label
    entries: np.ndarray  # (label, ancestor) pairs, each label's by rising distance
    trails: np.ndarray  # by entry: the shortest paths from the label up to the ancestor
    forks: np.ndarray  # linked lists of an entry's further predecessors
    marks: np.ndarray
    chain: np.ndarray  # by entry and side: the previous entry that reached the same node
    sorted: np.ndarray  # one side's labels
    labels: np.ndarray  # the labels kept, as mark numbers
    lcas: np.ndarray  # the nodes that may be chosen as an LCA
    tasks: np.ndarray
    heads: np.ndarray  # the entries at which a task's paths may end
    options: np.ndarray
    items: np.ndarray  # the cells of each option
    cells: np.ndarray
    touches: np.ndarray  # (task, cell) pairs: contiguous by task, linked by cell
    slots: np.ndarray  # by bit of the state: its cell
    stack: np.ndarray  # the path that is being listed, from the top down
    states: np.ndarray  # two halves, for before and after a task
    table: np.ndarray  # hash table over the new states


def make_scratch(problem: Problem, memory: Memory) -> Scratch:
    """Working memory for one thread."""
    n_nodes = len(problem.parent_start) - 1
    n_entries = min(ENTRIES, n_nodes * n_nodes + 1, memory.work // 10 + 1)
    counters = memory.records(1, _COUNTERS)
    counters[0]["budget"] = min(BUDGET, memory.work)
    return Scratch(
        counters=counters,
        rows=memory.records(n_nodes, _ROW),
        entries=memory.records(n_entries, _ENTRY),
        trails=memory.records(n_entries, _TRAIL),
        forks=memory.records(n_entries, _FORK),
        marks=memory.records(2 * n_nodes, _MARK),
        chain=memory.zeros(2 * n_entries),
        sorted=memory.zeros(limits.LCA_LABELS),
        labels=memory.zeros(2 * n_nodes),
        lcas=memory.zeros(n_nodes),
        tasks=memory.records(TASKS, _TASK),
        heads=memory.zeros(HEADS),
        options=memory.records(OPTIONS, _OPTION),
        items=memory.zeros(ITEMS),
        cells=memory.records(CELLS, _CELL),
        touches=memory.records(ITEMS + TASKS, _TOUCH),
        slots=memory.zeros(SLOTS),
        stack=memory.records(limits.DEPTH + 2, _STEP),
        states=memory.records(2 * STATES, _STATE),
        table=memory.zeros(2 * STATES),
    )


@Kernel
def count_rows(problem: Problem, scratch: Scratch, start: int, stop: int, out: np.ndarray) -> int:
    """Write (overlap, true size, predicted size) for rows from `start`; return the next row."""
    counters = scratch.counters[0]
    counters["work"] = 0
    for row in range(start, stop):
        true = problem.true[problem.true_start[row] : problem.true_start[row + 1]]
        pred = problem.pred[problem.pred_start[row] : problem.pred_start[row + 1]]
        solved = False
        for _ in range(2):  # a second try starts from an empty table
            if _load(problem, scratch, true) and _load(problem, scratch, pred):
                solved = _solve(scratch, true, pred)
                break
            if counters["budget"] < BUDGET:  # A trial in Python leaves it to the compiled kernel.
                break
            _forget(scratch)
        out[row, 0] = counters["overlap"] if solved else GAVE_UP
        out[row, 1], out[row, 2] = counters["true"], counters["pred"]
        if counters["work"] > min(WORK_PER_CALL, counters["budget"]) or not solved:
            return row + 1
    return stop


def _solve(scratch: Scratch, true: np.ndarray, pred: np.ndarray) -> bool:
    counters = scratch.counters[0]
    counters["stamp"] += 1
    counters["labels"] = counters["lcas"] = counters["tasks"] = counters["heads"] = 0
    counters["options"] = counters["items"] = counters["cells"] = counters["touches"] = 0
    counters["overlap"] = counters["true"] = counters["pred"] = 0
    for side in range(2):
        _mark_side(scratch, pred if side else true, side)
    if counters["true"] == 0 or counters["pred"] == 0:
        return True
    if not _list_label_tasks(scratch):
        return False
    _drop_needless_candidates(scratch)
    if not (_list_bridge_tasks(scratch) and _list_options(scratch)):
        return False
    cost = _search(scratch)
    if cost < 0:
        return False
    # Read the cost's digits, from the lowest. That of the overlap is negative.
    n_true = cost % BASE
    higher_digits = cost // BASE
    overlap = -higher_digits % BASE
    n_nodes = (higher_digits + overlap) // BASE % BASE
    counters["overlap"] += overlap
    counters["true"] += n_true
    counters["pred"] += n_nodes - n_true
    return True


# The table of each label's ancestors, filled as labels are met.


def _load(problem: Problem, scratch: Scratch, labels: np.ndarray) -> bool:
    for label in labels:
        if scratch.rows[unsigned(label)]["stop"] == 0 and not _climb(problem, scratch, label):
            return False
    return True


def _forget(scratch: Scratch) -> None:
    scratch.counters[0]["entries"] = scratch.counters[0]["forks"] = 0
    scratch.counters[0]["work"] += len(scratch.rows)
    for node in range(len(scratch.rows)):
        scratch.rows[node]["stop"] = 0


def _climb(problem: Problem, scratch: Scratch, label: int) -> bool:
    """Append a label's ancestors by breadth-first search; False if the table is full."""
    counters = scratch.counters[0]
    start = stop = counters["entries"]
    if stop == len(scratch.entries):
        return False
    _write_entry(scratch, start, label, int64(0), int64(-1), int32(1))
    stop += 1
    entry = start
    while entry < stop:
        node = scratch.entries[unsigned(entry)]["node"]
        distance = scratch.entries[unsigned(entry)]["distance"] + 1
        n_paths = scratch.trails[unsigned(entry)]["paths"]
        first_edge = problem.parent_start[unsigned(node)]
        edge_stop = problem.parent_start[unsigned(node + 1)]
        counters["work"] += 10 * (edge_stop - first_edge)
        for edge in range(first_edge, edge_stop):
            if stop == len(scratch.entries) or counters["forks"] == len(scratch.forks):
                return False
            parent = problem.parents[unsigned(edge)]
            seen = scratch.rows[unsigned(parent)]["seen"]
            if not (start <= seen < stop and scratch.entries[unsigned(seen)]["node"] == parent):
                scratch.rows[unsigned(parent)]["seen"] = stop
                _write_entry(scratch, stop, parent, distance, entry, n_paths)
                stop += 1
            elif scratch.entries[seen]["distance"] == distance:  # another way that is as short
                trail, fork = scratch.trails[seen], scratch.forks[counters["forks"]]
                fork["below"] = entry
                fork["fork"] = trail["fork"]
                trail["fork"] = counters["forks"]
                trail["paths"] = min(trail["paths"] + n_paths, PATHS + 1)
                counters["forks"] += 1
        entry += 1
    scratch.rows[label]["start"], scratch.rows[label]["stop"] = start, stop
    counters["entries"] = stop
    return True


def _write_entry(
    scratch: Scratch, place: int, node: int, distance: int, below: int, paths: int
) -> None:
    entry, trail = scratch.entries[unsigned(place)], scratch.trails[unsigned(place)]
    entry["node"] = node
    entry["distance"] = distance
    trail["below"] = below
    trail["fork"] = -1
    trail["paths"] = paths


# Steps 1 and 2: what is forced, and what is open.


def _sort_falling(labels: np.ndarray, out: np.ndarray) -> None:
    """It is done here, and not by the encoder, so that threads share the work. A few labels are
    placed by counting, which has no branch to mispredict; many, by Shell sort."""
    if len(labels) <= 64:
        for i in range(len(labels)):
            out[i] = -1
        for label in labels:
            n_greater = 0
            for j in range(len(labels)):
                if labels[unsigned(j)] > label:
                    n_greater += 1
            out[unsigned(n_greater)] = label  # A repeat leaves a gap, which holds -1.
        return
    gap = 1
    while gap < len(labels) // 16:
        gap = 3 * gap + 1
    for i in range(len(labels)):
        out[i] = labels[i]
    while gap:
        for i in range(gap, len(labels)):
            label, j = out[i], i
            while j >= gap and out[j - gap] < label:
                out[j] = out[j - gap]
                j -= gap
            out[j] = label
        gap //= 3


def _mark_side(scratch: Scratch, labels: np.ndarray, side: int) -> None:
    """Labels are taken by falling node number, so that each precedes its own ancestors."""
    counters = scratch.counters[0]
    here = counters["stamp"] * STRIDE
    stale = here - STRIDE
    _sort_falling(labels, scratch.sorted)
    for label in scratch.sorted[: len(labels)]:
        label_mark = 2 * label + side
        if label < 0 or scratch.marks[unsigned(label_mark)]["near"] > stale:
            continue  # It is a gap, a repeat, or an ancestor of an earlier label.
        scratch.labels[unsigned(counters["labels"])] = label_mark
        counters["labels"] += 1
        _add_to_graph(scratch, label_mark)
        row = scratch.rows[unsigned(label)]
        counters["work"] += row["stop"] - row["start"]
        for entry in range(row["start"], row["stop"]):
            ancestor = scratch.entries[unsigned(entry)]
            mark = scratch.marks[unsigned(2 * ancestor["node"] + side)]
            near, last = mark["near"], mark["last"]
            scratch.chain[unsigned(2 * entry + side)] = last if near > stale else -1
            mark["last"] = entry
            mark["near"] = max(near, here - ancestor["distance"])


def _add_to_graph(scratch: Scratch, mark: int) -> None:
    """Put a node into one side's graph for good."""
    counters = scratch.counters[0]
    # Whether it is new cannot be predicted, so adding 0 or 1 is quicker here than a branch.
    is_new = scratch.marks[unsigned(mark)]["member"] != counters["stamp"]
    is_on_other_side = scratch.marks[unsigned(mark ^ 1)]["member"] == counters["stamp"]
    side = mark & 1
    scratch.marks[unsigned(mark)]["member"] = counters["stamp"]
    counters["overlap"] += is_new & is_on_other_side
    counters["true"] += is_new & (side == 0)
    counters["pred"] += is_new & (side == 1)


def _settle(scratch: Scratch, task: np.void) -> None:
    """Carry out as much of a task as is forced, now that one head is left."""
    entry, side = scratch.heads[unsigned(task["head"])], task["side"]
    if task["bridge"] < 0:
        lca = scratch.entries[unsigned(entry)]["node"]
        scratch.marks[unsigned(2 * lca + side)]["chose"] = scratch.counters[0]["stamp"]
        _list_lca(scratch, lca)
    if scratch.trails[unsigned(entry)]["paths"] == 1:
        task["done"] = 1
        while entry >= 0:
            _add_to_graph(scratch, 2 * scratch.entries[unsigned(entry)]["node"] + side)
            entry = scratch.trails[unsigned(entry)]["below"]


def _list_lca(scratch: Scratch, node: int) -> None:
    counters = scratch.counters[0]
    mark = scratch.marks[unsigned(2 * node)]
    if mark["listed"] != counters["stamp"]:
        mark["listed"] = counters["stamp"]
        scratch.lcas[unsigned(counters["lcas"])] = node
        counters["lcas"] += 1


def _is_forced(scratch: Scratch, node: int) -> bool:
    """Whether a label of either side must have the node as its LCA."""
    stamp = scratch.counters[0]["stamp"]
    true, pred = scratch.marks[unsigned(2 * node)], scratch.marks[unsigned(2 * node + 1)]
    return (true["chose"] == stamp) | (pred["chose"] == stamp)


def _node_of_head(scratch: Scratch, head: int) -> int:
    entry = scratch.heads[unsigned(head)]
    return scratch.entries[unsigned(entry)]["node"]


def _add_task(scratch: Scratch, side: int, bridge: int, head_stop: int, may_settle: bool) -> None:
    """Make a task of the heads just written, unless it is wholly forced."""
    counters = scratch.counters[0]
    task = scratch.tasks[unsigned(counters["tasks"])]
    task["side"] = side
    task["bridge"] = bridge
    task["guard"] = -1
    task["done"] = 0
    task["head"], task["head_stop"] = counters["heads"], head_stop
    if may_settle and head_stop == counters["heads"] + 1:
        _settle(scratch, task)
    if not task["done"]:
        counters["tasks"] += 1
        counters["heads"] = head_stop


def _list_label_tasks(scratch: Scratch) -> bool:
    """Find the candidate LCAs of each label that is not shared. They are those of its ancestors
    through which the way to a label of the other side is shortest."""
    counters = scratch.counters[0]
    here = counters["stamp"] * STRIDE
    for i in range(counters["labels"]):
        mark = scratch.labels[unsigned(i)]
        if scratch.marks[unsigned(mark ^ 1)]["near"] == here:
            continue
        row, side = scratch.rows[unsigned(mark >> 1)], mark & 1
        first = counters["heads"]
        if first + row["stop"] - row["start"] >= len(scratch.heads) or counters["tasks"] == len(
            scratch.tasks
        ):
            return False
        shortest, stop = STRIDE, first
        for entry in range(row["start"], row["stop"]):
            ancestor = scratch.entries[unsigned(entry)]
            steps_up = ancestor["distance"]
            if steps_up > shortest:
                break
            steps_down = here - scratch.marks[unsigned(2 * ancestor["node"] + 1 - side)]["near"]
            length = steps_up + steps_down
            if length < shortest:
                stop = first
            shortest = min(shortest, length)
            # The entry is always written and only sometimes kept, which needs no branch.
            scratch.heads[unsigned(stop)] = entry
            if length == shortest:
                stop += 1
        _add_task(scratch, side, int32(-1), stop, boolean(True))
    return True


def _drop_needless_candidates(scratch: Scratch) -> None:
    """Fewest LCAs comes first, so an LCA that is not forced is only ever chosen if some label
    without a forced candidate has it as one."""
    counters = scratch.counters[0]
    for t in range(counters["tasks"]):
        task = scratch.tasks[unsigned(t)]
        has_forced_candidate = False
        for head in range(task["head"], task["head_stop"]):
            has_forced_candidate |= _is_forced(scratch, _node_of_head(scratch, head))
        if not has_forced_candidate:
            for head in range(task["head"], task["head_stop"]):
                _list_lca(scratch, _node_of_head(scratch, head))
    for t in range(counters["tasks"]):
        task = scratch.tasks[unsigned(t)]
        stop = task["head"]
        for head in range(task["head"], task["head_stop"]):
            node = _node_of_head(scratch, head)
            if scratch.marks[unsigned(2 * node)]["listed"] == counters["stamp"]:
                scratch.marks[unsigned(2 * node + task["side"])]["offered"] = counters["stamp"]
                scratch.heads[unsigned(stop)] = scratch.heads[unsigned(head)]
                stop += 1
        task["head_stop"] = stop
        if stop == task["head"] + 1:
            _settle(scratch, task)


def _list_bridge_tasks(scratch: Scratch) -> bool:
    """A side needs a bridge to an LCA that the other side chooses and it does not."""
    counters = scratch.counters[0]
    stamp = counters["stamp"]
    for i in range(counters["lcas"]):
        lca = scratch.lcas[unsigned(i)]
        for side in range(2):
            own = scratch.marks[unsigned(2 * lca + side)]
            other = scratch.marks[unsigned(2 * lca + 1 - side)]
            is_forced = other["chose"] == stamp
            if is_forced or own["chose"] == stamp:
                _add_to_graph(scratch, 2 * lca + side)
            if own["chose"] == stamp or not (is_forced or other["offered"] == stamp):
                continue
            if counters["heads"] + counters["labels"] >= len(scratch.heads) or counters[
                "tasks"
            ] == len(scratch.tasks):
                return False
            # The bridge may start at any of the side's labels that are nearest to the LCA.
            nearest = stamp * STRIDE - own["near"]
            stop, entry = counters["heads"], own["last"]
            while entry >= 0:
                scratch.heads[unsigned(stop)] = entry
                if scratch.entries[unsigned(entry)]["distance"] == nearest:
                    stop += 1
                entry = scratch.chain[unsigned(2 * entry + side)]
            _add_task(scratch, side, lca, stop, is_forced and own["offered"] != stamp)
    return True


# Step 3: options and cells.


def _list_options(scratch: Scratch) -> bool:
    counters = scratch.counters[0]
    for t in range(counters["tasks"]):
        task = scratch.tasks[unsigned(t)]
        if task["done"]:
            continue
        task["option"] = counters["options"]
        first_item = counters["items"]
        has_free_option = may_claim_an_lca = False
        for head in range(task["head"], task["head_stop"]):
            top = scratch.heads[unsigned(head)]
            mark = scratch.marks[
                unsigned(2 * scratch.entries[unsigned(top)]["node"] + task["side"])
            ]
            claims_lca = task["bridge"] < 0 and mark["chose"] != counters["stamp"]
            may_claim_an_lca |= claims_lca
            fewest_items = _list_paths(scratch, top, task["side"], claims_lca)
            if fewest_items < 0:
                return False
            has_free_option |= fewest_items == 0
        task["option_stop"] = counters["options"]
        if has_free_option and not may_claim_an_lca:
            # One option adds nothing, and no other could spare a bridge, so drop them all.
            task["done"] = 1
            counters["options"], counters["items"] = task["option"], first_item
        elif not _link_cells(scratch, t, first_item):
            return False
    return True


def _list_paths(scratch: Scratch, top: int, side: int, claims_lca: bool) -> int:
    """Add an option for each shortest path to `top`; return the fewest items in one, or -1."""
    counters = scratch.counters[0]
    length = scratch.entries[unsigned(top)]["distance"] + 1
    n_paths = scratch.trails[unsigned(top)]["paths"]
    if (
        n_paths > PATHS
        or counters["options"] + n_paths > len(scratch.options)
        or counters["items"] + n_paths * (length + 1) > len(scratch.items)
    ):
        return -1
    counters["work"] += n_paths * length
    fewest_items = length + 1
    depth, entry = 0, int64(top)
    while True:
        while entry >= 0:  # Follow first predecessors down to the label.
            step, trail = scratch.stack[unsigned(depth)], scratch.trails[unsigned(entry)]
            step["entry"], step["fork"] = entry, trail["fork"]
            entry = trail["below"]
            depth += 1
        first = stop = counters["items"]
        if claims_lca:
            scratch.items[unsigned(stop)] = 2 * scratch.entries[unsigned(top)]["node"] + 1
            stop += 1
        for i in range(length):
            key = 2 * scratch.entries[unsigned(scratch.stack[unsigned(i)]["entry"])]["node"]
            scratch.items[unsigned(stop)] = key
            if scratch.marks[unsigned(key + side)]["member"] != counters["stamp"]:
                stop += 1
        option = scratch.options[unsigned(counters["options"])]
        option["item"], option["item_stop"] = first, stop
        counters["options"] += 1
        counters["items"] = stop
        fewest_items = min(fewest_items, stop - first)
        # Back up to the lowest step that has another predecessor, and go on from that one.
        while depth > 0 and scratch.stack[unsigned(depth - 1)]["fork"] < 0:
            depth -= 1
        if depth == 0:
            return fewest_items
        step = scratch.stack[unsigned(depth - 1)]
        fork = scratch.forks[unsigned(step["fork"])]
        entry = fork["below"]
        step["fork"] = fork["fork"]


def _link_cells(scratch: Scratch, t: int, first_item: int) -> bool:
    """Turn a task's items from keys into cells, and note which cells it touches."""
    counters, task = scratch.counters[0], scratch.tasks[t]
    if counters["cells"] + min(counters["items"] - first_item, len(scratch.marks)) >= len(
        scratch.cells
    ):
        return False
    task["touch"] = counters["touches"]
    for item in range(first_item, counters["items"]):
        scratch.items[unsigned(item)] = _touch(scratch, t, int64(scratch.items[unsigned(item)]))
    if task["bridge"] >= 0:
        task["guard"] = _touch(scratch, t, 2 * task["bridge"] + 1)
    task["touch_stop"] = counters["touches"]
    return True


def _touch(scratch: Scratch, t: int, key: int) -> int:
    """Note that a task touches the cell with this key, which is made if need be; return it."""
    counters = scratch.counters[0]
    c = scratch.marks[unsigned(key)]["cell"]
    if c >= counters["cells"] or scratch.cells[unsigned(c)]["key"] != key:
        c = scratch.marks[unsigned(key)]["cell"] = counters["cells"]
        counters["cells"] += 1
        node = key >> 1
        true, pred = scratch.marks[unsigned(2 * node)], scratch.marks[unsigned(2 * node + 1)]
        if key & 1:
            by_true, by_pred = (
                true["chose"] == counters["stamp"],
                pred["chose"] == counters["stamp"],
            )
        else:
            by_true, by_pred = (
                true["member"] == counters["stamp"],
                pred["member"] == counters["stamp"],
            )
        new = scratch.cells[unsigned(c)]
        new["key"] = key
        new["fixed"] = int(by_true) | int(by_pred) << 1
        new["users"] = new["bit"] = 0
        new["touch"] = -1
    cell = scratch.cells[unsigned(c)]
    if cell["touch"] < scratch.tasks[unsigned(t)]["touch"]:  # The task has not touched it before.
        touch = scratch.touches[unsigned(counters["touches"])]
        touch["task"] = t
        touch["cell"] = c
        touch["previous"] = cell["touch"]
        cell["touch"] = counters["touches"]
        cell["users"] += 1
        counters["touches"] += 1
    return c


# Step 4: the search.


def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


def _lowest_bit(bits: int) -> int:
    return _count_bits((bits & -bits) - 1)


def _search(scratch: Scratch) -> int:
    """The least cost of a choice for all open tasks, or -1."""
    counters = scratch.counters[0]
    half, count = int64(0), int64(1)  # where the current states start, and how many there are
    scratch.states[0]["true"] = scratch.states[0]["pred"] = scratch.states[0]["cost"] = 0
    live = int64(0)  # the bits of the state that cells hold
    lca_bits = int64(0)  # those of them whose cell stands for an LCA
    spent = int64(0)
    first = 0
    while True:
        while first < counters["tasks"] and scratch.tasks[first]["done"]:
            first += 1
        if first == counters["tasks"]:
            return scratch.states[half]["cost"]
        task = scratch.tasks[_next_task(scratch, live, first)]
        task["done"] = 1
        live, lca_bits, preset_true, preset_pred, closing = _open_cells(
            scratch, task, live, lca_bits
        )
        effort = count * (task["option_stop"] - task["option"])
        spent += effort
        counters["work"] += effort
        if live < 0 or spent > counters["budget"]:
            return -1
        _price_options(scratch, task)
        live &= ~closing
        count = _advance(scratch, task, half, count, preset_true, preset_pred, live, lca_bits)
        if count < 0:
            return -1
        half = STATES - half
        lca_bits &= live


def _next_task(scratch: Scratch, live: int, first: int) -> int:
    """Work on the live cell nearest to closing. A bridge waits for all who may choose its LCA."""
    best_cell, fewest_users = -1, TASKS + 1
    while live:
        c = scratch.slots[unsigned(_lowest_bit(live))]
        live &= live - 1
        users = scratch.cells[unsigned(c)]["users"]
        if users < fewest_users:
            best_cell, fewest_users = c, users
    t = first
    if best_cell >= 0:
        t = _earliest_user(scratch, best_cell, t)
    if scratch.tasks[t]["guard"] >= 0:
        t = _earliest_user(scratch, int64(scratch.tasks[t]["guard"]), t)
    return t


def _earliest_user(scratch: Scratch, c: int, fallback: int) -> int:
    """The earliest open task of a cell. Labels' tasks come before bridges."""
    t, touch = fallback, scratch.cells[c]["touch"]
    while touch >= 0:
        user = scratch.touches[unsigned(touch)]["task"]
        if not scratch.tasks[unsigned(user)]["done"]:
            t = user
        touch = scratch.touches[unsigned(touch)]["previous"]
    return t


def _open_cells(scratch: Scratch, task: np.void, live: int, lca_bits: int) -> tuple[int, ...]:
    """Give a bit of the state to the task's cells, but for those that it alone touches.

    Return `live` (-1 if the bits run out) and `lca_bits` with the new bits; those new bits that
    the truth and the prediction have from the start; and the bits that no later task needs.
    """
    preset_true = preset_pred = closing = 0
    for touch in range(task["touch"], task["touch_stop"]):
        c = scratch.touches[unsigned(touch)]["cell"]
        cell = scratch.cells[unsigned(c)]
        cell["users"] -= 1
        if cell["users"] == 0 and c != task["guard"]:
            closing |= cell["bit"]
            continue
        if cell["bit"] == 0:
            slot = _lowest_bit(~live)
            if slot == SLOTS:
                return -1, 0, 0, 0, 0
            bit = 1 << slot
            scratch.slots[unsigned(slot)] = c
            cell["bit"] = bit
            live |= bit
            if cell["key"] & 1:
                lca_bits |= bit
            if cell["fixed"] & 1:
                preset_true |= bit
            if cell["fixed"] & 2:
                preset_pred |= bit
        if cell["users"] == 0:
            closing |= cell["bit"]
    return live, lca_bits, preset_true, preset_pred, closing


def _price_options(scratch: Scratch, task: np.void) -> None:
    """Split each option into the bits it sets and the cost of the cells that have no bit."""
    side = task["side"]
    for o in range(task["option"], task["option_stop"]):
        option = scratch.options[unsigned(o)]
        mask = cost = 0
        for item in range(option["item"], option["item_stop"]):
            cell = scratch.cells[unsigned(scratch.items[unsigned(item)])]
            mask |= cell["bit"]
            if cell["bit"] == 0:
                on_other_side = (cell["fixed"] >> (1 - side)) & 1
                is_lca = cell["key"] & 1
                cost += _price(int64(1), on_other_side, is_lca, side)
        option["mask"], option["cost"] = mask, cost


def _price(new: int, other: int, lca_bits: int, side: int) -> int:
    """The cost of setting the `new` bits of a side, given the other side's bits."""
    nodes = new & ~lca_bits
    node_cost = COST_NODE + COST_TRUE if side == 0 else COST_NODE
    return (
        _count_bits(new & lca_bits & ~other) * COST_LCA
        + _count_bits(nodes) * node_cost
        + _count_bits(nodes & other) * COST_OVERLAP
    )


def _advance(
    scratch: Scratch,
    task: np.void,
    half: int,
    count: int,
    preset_true: int,
    preset_pred: int,
    keep: int,
    lca_bits: int,
) -> int:
    """Extend each state by each option, into the other half; return the new count, or -1."""
    side, target = task["side"], STATES - half
    size = 2
    while size < min(2 * count * (task["option_stop"] - task["option"]), 2 * STATES):
        size *= 2
    for bucket in range(size):
        scratch.table[unsigned(bucket)] = -1
    guard = scratch.cells[task["guard"]]["bit"] if task["guard"] >= 0 else 0
    stop = target
    for i in range(half, half + count):
        state = scratch.states[unsigned(i)]
        true = state["true"] | preset_true
        pred = state["pred"] | preset_pred
        own, other = (pred, true) if side else (true, pred)
        # A label's task is always needed, and a bridge if only the other side chose its LCA.
        is_needed = (guard & other & ~own) == guard
        option_stop = task["option_stop"] if is_needed else task["option"] + 1
        for o in range(task["option"], option_stop):
            if stop - target == STATES:
                return -1
            new, cost = 0, state["cost"]
            if is_needed:
                option = scratch.options[unsigned(o)]
                new = option["mask"] & ~own
                cost += option["cost"] + _price(new, other, lca_bits, side)
            new_true, new_pred = (true, pred | new) if side else (true | new, pred)
            stop = _keep_cheapest(scratch, new_true & keep, new_pred & keep, cost, size, stop)
    return stop - target


def _keep_cheapest(scratch: Scratch, true: int, pred: int, cost: int, size: int, stop: int) -> int:
    """Add a state at `stop`, or lower the cost of an equal one; return the new `stop`."""
    hashed = (true % 2147483629) * 1597334677 + (pred % 2147483587) * 1181783497
    bucket = (hashed >> 20) & (size - 1)
    while scratch.table[unsigned(bucket)] >= 0:
        state = scratch.states[unsigned(scratch.table[unsigned(bucket)])]
        if state["true"] == true and state["pred"] == pred:
            state["cost"] = min(state["cost"], cost)
            return stop
        bucket = (bucket + 1) & (size - 1)
    scratch.table[unsigned(bucket)] = stop
    state = scratch.states[unsigned(stop)]
    state["true"] = true
    state["pred"] = pred
    state["cost"] = cost
    return stop + 1
