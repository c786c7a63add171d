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
Side 0 is the truth; the marks of node n are at 2n (truth) and 2n + 1 (prediction).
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
)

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
WORK_A_CALL = 10_000_000

# A mark holds `stamp * STRIDE - distance`, so that marks left by earlier samples read as
# farther than any real pair of distances, and never need clearing.
STRIDE = 4 * limits.DEPTH

# Cost digits, most important first. Each total stays below BASE, since CELLS is small.
BASE = 2**15
COST_LCA, COST_NODE, COST_OVERLAP, COST_TRUE = BASE**3, BASE**2, -BASE, 1


class Scratch(NamedTuple):
    at: np.ndarray  # one record of counters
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
    heads: np.ndarray  # the entries that a task's paths may follow
    options: np.ndarray
    items: np.ndarray  # the cells of each option
    cells: np.ndarray
    touches: np.ndarray  # (task, cell) pairs: contiguous by task, linked by cell
    slots: np.ndarray  # by bit of the state: its cell
    stack: np.ndarray
    states: np.ndarray  # two halves, for before and after a task
    table: np.ndarray  # hash table over the new states


def scratch(problem: Problem, memory: Memory) -> Scratch:
    """Working memory for one thread."""
    nodes, zeros, records = len(problem.parent_start) - 1, memory.zeros, memory.records
    counters = "stamp entries forks labels lcas tasks heads options items cells touches work"
    entries = min(ENTRIES, nodes * nodes + 1, memory.work // 10 + 1)
    at = records(1, **dict.fromkeys([*counters.split(), "budget", "overlap", "true", "pred"], "i8"))
    at[0]["budget"] = min(BUDGET, memory.work)
    return Scratch(
        at=at,
        rows=records(nodes, start="i4", stop="i4", seen="i4"),
        entries=records(entries, node="i4", distance="i4"),
        trails=records(entries, below="i4", fork="i4", paths="i4"),
        forks=records(entries, below="i4", fork="i4"),
        marks=records(
            2 * nodes,
            near="i8",
            last="i4",
            member="i4",
            chose="i4",
            offered="i4",
            listed="i4",
            cell="i4",
        ),
        chain=zeros(2 * entries),
        sorted=zeros(limits.LCA_LABELS),
        labels=zeros(2 * nodes),
        lcas=zeros(nodes),
        tasks=records(
            TASKS,
            side="i4",
            bridge="i4",
            guard="i4",
            done="i4",
            head="i4",
            head_stop="i4",
            option="i4",
            option_stop="i4",
            touch="i4",
            touch_stop="i4",
        ),
        heads=zeros(HEADS),
        options=records(OPTIONS, item="i4", item_stop="i4", mask="i8", cost="i8"),
        items=zeros(ITEMS),
        cells=records(CELLS, key="i4", fixed="i4", users="i4", touch="i4", bit="i8"),
        touches=records(ITEMS + TASKS, task="i4", cell="i4", previous="i4"),
        slots=zeros(SLOTS),
        stack=records(limits.DEPTH + 2, entry="i4", fork="i4"),
        states=records(2 * STATES, true="i8", pred="i8", cost="i8"),
        table=zeros(2 * STATES),
    )


@Kernel
def count_rows(problem: Problem, s: Scratch, start: int, stop: int, out: np.ndarray) -> int:
    """Write (overlap, true size, predicted size) for rows from `start`; return the next row."""
    at = s.at[0]
    at["work"] = 0
    for row in range(start, stop):
        true = problem.true[problem.true_start[row] : problem.true_start[row + 1]]
        pred = problem.pred[problem.pred_start[row] : problem.pred_start[row + 1]]
        solved = False
        for _ in range(2):  # a second try starts from an empty table
            if _load(problem, s, true) and _load(problem, s, pred):
                solved = _solve(s, true, pred)
                break
            if at["budget"] < BUDGET:
                break
            _forget(s)
        out[row, 0] = at["overlap"] if solved else GAVE_UP
        out[row, 1], out[row, 2] = at["true"], at["pred"]
        if at["work"] > min(WORK_A_CALL, at["budget"]) or not solved:
            return row + 1
    return stop


def _solve(s: Scratch, true: np.ndarray, pred: np.ndarray) -> bool:
    at = s.at[0]
    at["stamp"] += 1
    at["labels"] = at["lcas"] = at["tasks"] = at["heads"] = 0
    at["options"] = at["items"] = at["cells"] = at["touches"] = 0
    at["overlap"] = at["true"] = at["pred"] = 0
    for side in range(2):
        _mark_side(s, pred if side else true, side)
    if at["true"] == 0 or at["pred"] == 0:
        return True
    if not _list_label_tasks(s):
        return False
    _drop_needless_candidates(s)
    if not (_list_bridge_tasks(s) and _list_options(s)):
        return False
    cost = _search(s)
    if cost < 0:
        return False
    rest, n_true = cost // BASE, cost % BASE
    overlap = -rest % BASE
    at["overlap"] += overlap
    at["true"] += n_true
    at["pred"] += (rest + overlap) // BASE % BASE - n_true
    return True


# The table of each label's ancestors, filled as labels are met.


def _load(problem: Problem, s: Scratch, labels: np.ndarray) -> bool:
    for label in labels:
        if s.rows[label]["stop"] == 0 and not _climb(problem, s, label):
            return False
    return True


def _forget(s: Scratch) -> None:
    s.at[0]["entries"] = s.at[0]["forks"] = 0
    s.at[0]["work"] += len(s.rows)
    for node in range(len(s.rows)):
        s.rows[node]["stop"] = 0


def _climb(problem: Problem, s: Scratch, label: int) -> bool:
    """Append a label's ancestors by breadth-first search; False if the table is full."""
    at = s.at[0]
    start = stop = at["entries"]
    if stop == len(s.entries):
        return False
    s.entries[start]["node"], s.entries[start]["distance"] = label, 0
    s.trails[start]["below"], s.trails[start]["fork"], s.trails[start]["paths"] = -1, -1, 1
    entry, stop = start, start + 1
    while entry < stop:
        node, distance = s.entries[entry]["node"], s.entries[entry]["distance"] + 1
        at["work"] += 10 * (problem.parent_start[node + 1] - problem.parent_start[node])
        for edge in range(problem.parent_start[node], problem.parent_start[node + 1]):
            if stop == len(s.entries) or at["forks"] == len(s.forks):
                return False
            parent = problem.parents[edge]
            seen = s.rows[parent]["seen"]
            if not (start <= seen < stop and s.entries[seen]["node"] == parent):
                s.rows[parent]["seen"] = stop
                s.entries[stop]["node"], s.entries[stop]["distance"] = parent, distance
                trail = s.trails[stop]
                trail["below"], trail["fork"], trail["paths"] = entry, -1, s.trails[entry]["paths"]
                stop += 1
            elif s.entries[seen]["distance"] == distance:
                trail, fork = s.trails[seen], s.forks[at["forks"]]
                fork["below"], fork["fork"] = entry, trail["fork"]
                trail["fork"] = at["forks"]
                trail["paths"] = min(trail["paths"] + s.trails[entry]["paths"], PATHS + 1)
                at["forks"] += 1
        entry += 1
    s.rows[label]["start"], s.rows[label]["stop"], at["entries"] = start, stop, stop
    return True


# Steps 1 and 2: what is forced, and what is open.


def _sort_falling(labels: np.ndarray, out: np.ndarray) -> None:
    """It is done here, and not by the encoder, so that threads share the work. A few labels are
    placed by counting, which has no branch to mispredict; many, by Shell sort."""
    if len(labels) <= 64:
        for i in range(len(labels)):
            out[i] = -1
        for label in labels:
            place = 0
            for j in range(len(labels)):
                place += labels[j] > label
            out[place] = label  # a repeat leaves a gap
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


def _mark_side(s: Scratch, labels: np.ndarray, side: int) -> None:
    """Labels are taken by falling node number, so that each precedes its own ancestors."""
    at = s.at[0]
    here = at["stamp"] * STRIDE
    stale = here - STRIDE
    _sort_falling(labels, s.sorted)
    for label in s.sorted[: len(labels)]:
        mark = 2 * label + side
        if label < 0 or s.marks[mark]["near"] > stale:
            continue
        s.labels[at["labels"]] = mark
        at["labels"] += 1
        _join(s, mark)
        row = s.rows[label]
        at["work"] += row["stop"] - row["start"]
        for entry in range(row["start"], row["stop"]):
            mark = s.marks[2 * s.entries[entry]["node"] + side]
            near, last = mark["near"], mark["last"]
            s.chain[2 * entry + side] = last | -(near <= stale)  # -1 ends the chain
            mark["last"] = entry
            mark["near"] = max(near, here - s.entries[entry]["distance"])


def _join(s: Scratch, mark: int) -> None:
    """Put a node into one side's graph for good."""
    at = s.at[0]
    new = s.marks[mark]["member"] != at["stamp"]
    s.marks[mark]["member"] = at["stamp"]
    at["overlap"] += new & (s.marks[mark ^ 1]["member"] == at["stamp"])
    at["pred"] += new & mark
    at["true"] += new & ~mark


def _settle(s: Scratch, task: np.void) -> None:
    """Carry out as much of a task as is forced, now that one head is left."""
    entry, side = s.heads[task["head"]], task["side"]
    if task["bridge"] < 0:
        lca = s.entries[entry]["node"]
        s.marks[2 * lca + side]["chose"] = s.at[0]["stamp"]
        _list_lca(s, lca)
    if s.trails[entry]["paths"] == 1:
        task["done"] = 1
        while entry >= 0:
            _join(s, 2 * s.entries[entry]["node"] + side)
            entry = s.trails[entry]["below"]


def _list_lca(s: Scratch, node: int) -> None:
    at = s.at[0]
    if s.marks[2 * node]["listed"] != at["stamp"]:
        s.marks[2 * node]["listed"] = at["stamp"]
        s.lcas[at["lcas"]] = node
        at["lcas"] += 1


def _is_forced(s: Scratch, node: int) -> bool:
    stamp = s.at[0]["stamp"]
    return (s.marks[2 * node]["chose"] == stamp) | (s.marks[2 * node + 1]["chose"] == stamp)


def _add_task(s: Scratch, side: int, bridge: int, head_stop: int, may_settle: bool) -> None:
    """Make a task of the heads just written, unless it is wholly forced."""
    at = s.at[0]
    task = s.tasks[at["tasks"]]
    task["side"], task["bridge"], task["guard"], task["done"] = side, bridge, -1, 0
    task["head"], task["head_stop"] = at["heads"], head_stop
    if may_settle and head_stop == at["heads"] + 1:
        _settle(s, task)
    if not task["done"]:
        at["tasks"] += 1
        at["heads"] = head_stop


def _list_label_tasks(s: Scratch) -> bool:
    """Find the candidate LCAs of each label that is not shared."""
    at = s.at[0]
    here = at["stamp"] * STRIDE
    for i in range(at["labels"]):
        mark = s.labels[i]
        if s.marks[mark ^ 1]["near"] == here:
            continue
        row, side = s.rows[mark >> 1], mark & 1
        first = at["heads"]
        if first + row["stop"] - row["start"] >= len(s.heads) or at["tasks"] == len(s.tasks):
            return False
        best, stop = STRIDE, first
        for entry in range(row["start"], row["stop"]):
            distance = s.entries[entry]["distance"]
            if distance > best:
                break
            total = distance + here - s.marks[2 * s.entries[entry]["node"] + 1 - side]["near"]
            stop = first if total < best else stop
            best = min(best, total)
            s.heads[stop] = entry
            stop += total == best
        _add_task(s, side, int32(-1), stop, boolean(True))
    return True


def _drop_needless_candidates(s: Scratch) -> None:
    """Fewest LCAs comes first, so an LCA that is not forced is only ever chosen if some label
    without a forced candidate has it as one."""
    at = s.at[0]
    for t in range(at["tasks"]):
        task = s.tasks[t]
        served = False
        for head in range(task["head"], task["head_stop"]):
            served |= _is_forced(s, s.entries[s.heads[head]]["node"])
        if not served:
            for head in range(task["head"], task["head_stop"]):
                _list_lca(s, s.entries[s.heads[head]]["node"])
    for t in range(at["tasks"]):
        task = s.tasks[t]
        stop = task["head"]
        for head in range(task["head"], task["head_stop"]):
            node = s.entries[s.heads[head]]["node"]
            if s.marks[2 * node]["listed"] == at["stamp"]:
                s.marks[2 * node + task["side"]]["offered"] = at["stamp"]
                s.heads[stop] = s.heads[head]
                stop += 1
        task["head_stop"] = stop
        if stop == task["head"] + 1:
            _settle(s, task)


def _list_bridge_tasks(s: Scratch) -> bool:
    """A side needs a bridge to an LCA that the other side chooses and it does not."""
    at = s.at[0]
    stamp = at["stamp"]
    for i in range(at["lcas"]):
        lca = s.lcas[i]
        for side in range(2):
            near_side, other = s.marks[2 * lca + side], s.marks[2 * lca + 1 - side]
            forced = other["chose"] == stamp
            if forced or near_side["chose"] == stamp:
                _join(s, 2 * lca + side)
            if near_side["chose"] == stamp or not (forced or other["offered"] == stamp):
                continue
            if at["heads"] + at["labels"] >= len(s.heads) or at["tasks"] == len(s.tasks):
                return False
            nearest, stop, entry = (
                stamp * STRIDE - near_side["near"],
                at["heads"],
                near_side["last"],
            )
            while entry >= 0:
                s.heads[stop] = entry
                stop += s.entries[entry]["distance"] == nearest
                entry = s.chain[2 * entry + side]
            _add_task(s, side, lca, stop, forced and near_side["offered"] != stamp)
    return True


# Step 3: options and cells. The key of a node's cell is 2n, and that of its LCA cell 2n + 1.


def _list_options(s: Scratch) -> bool:
    at = s.at[0]
    for t in range(at["tasks"]):
        task = s.tasks[t]
        if task["done"]:
            continue
        task["option"], first_item = at["options"], at["items"]
        free = rivals = False
        for head in range(task["head"], task["head_stop"]):
            entry = s.heads[head]
            lca = s.entries[entry]["node"]
            claims = task["bridge"] < 0 and s.marks[2 * lca + task["side"]]["chose"] != at["stamp"]
            rivals |= claims
            shortest = _list_paths(s, entry, task["side"], claims)
            if shortest < 0:
                return False
            free |= shortest == 0
        task["option_stop"] = at["options"]
        if free and not rivals:  # one option adds nothing, and no other could spare a bridge
            task["done"], at["options"], at["items"] = 1, task["option"], first_item
        elif not _link_cells(s, t, first_item):
            return False
    return True


def _list_paths(s: Scratch, top: int, side: int, claims: bool) -> int:
    """Add an option for each shortest path to `top`; return the fewest items in one, or -1."""
    at = s.at[0]
    length, paths = s.entries[top]["distance"] + 1, s.trails[top]["paths"]
    if (
        paths > PATHS
        or at["options"] + paths > len(s.options)
        or at["items"] + paths * (length + 1) > len(s.items)
    ):
        return -1
    at["work"] += paths * length
    shortest, depth, entry = length + 1, 0, int64(top)
    while True:
        while entry >= 0:  # follow first predecessors down to the label
            s.stack[depth]["entry"], s.stack[depth]["fork"] = entry, s.trails[entry]["fork"]
            entry, depth = s.trails[entry]["below"], depth + 1
        first = stop = at["items"]
        s.items[stop] = 2 * s.entries[top]["node"] + 1
        stop += claims
        for step in range(length):
            key = 2 * s.entries[s.stack[step]["entry"]]["node"]
            s.items[stop] = key
            stop += s.marks[key + side]["member"] != at["stamp"]
        s.options[at["options"]]["item"], s.options[at["options"]]["item_stop"] = first, stop
        at["options"], at["items"] = at["options"] + 1, stop
        shortest = min(shortest, stop - first)
        while depth > 0 and s.stack[depth - 1]["fork"] < 0:
            depth -= 1
        if depth == 0:
            return shortest
        fork = s.forks[s.stack[depth - 1]["fork"]]
        entry, s.stack[depth - 1]["fork"] = fork["below"], fork["fork"]


def _link_cells(s: Scratch, t: int, first_item: int) -> bool:
    """Turn a task's items from keys into cells, and note which cells it touches."""
    at, task = s.at[0], s.tasks[t]
    if at["cells"] + min(at["items"] - first_item, len(s.marks)) >= len(s.cells):
        return False
    task["touch"] = at["touches"]
    for item in range(first_item, at["items"]):
        s.items[item] = _touch(s, t, int64(s.items[item]))
    if task["bridge"] >= 0:
        task["guard"] = _touch(s, t, 2 * task["bridge"] + 1)
    task["touch_stop"] = at["touches"]
    return True


def _touch(s: Scratch, t: int, key: int) -> int:
    at = s.at[0]
    c = s.marks[key]["cell"]
    if c >= at["cells"] or s.cells[c]["key"] != key:
        c = s.marks[key]["cell"] = at["cells"]
        at["cells"] += 1
        true, pred = s.marks[key & ~1], s.marks[key | 1]
        if key & 1:
            fixed = (true["chose"] == at["stamp"]) + 2 * (pred["chose"] == at["stamp"])
        else:
            fixed = (true["member"] == at["stamp"]) + 2 * (pred["member"] == at["stamp"])
        new = s.cells[c]
        new["key"], new["fixed"], new["users"], new["touch"], new["bit"] = key, fixed, 0, -1, 0
    cell = s.cells[c]
    if cell["touch"] < s.tasks[t]["touch"]:
        touch = s.touches[at["touches"]]
        touch["task"], touch["cell"], touch["previous"] = t, c, cell["touch"]
        cell["touch"] = at["touches"]
        cell["users"] += 1
        at["touches"] += 1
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


def _search(s: Scratch) -> int:
    """The least cost of a choice for all open tasks, or -1."""
    at = s.at[0]
    half, count = int64(0), int64(1)
    s.states[0]["true"] = s.states[0]["pred"] = s.states[0]["cost"] = 0
    live = lca_bits = spent = int64(0)
    first = 0
    while True:
        while first < at["tasks"] and s.tasks[first]["done"]:
            first += 1
        if first == at["tasks"]:
            return s.states[half]["cost"]
        task = s.tasks[_next_task(s, live, first)]
        task["done"] = 1
        live, lca_bits, preset_true, preset_pred, closing = _open_cells(s, task, live, lca_bits)
        effort = count * (task["option_stop"] - task["option"])
        spent += effort
        at["work"] += effort
        if live < 0 or spent > at["budget"]:
            return -1
        _price_options(s, task)
        live &= ~closing
        count = _advance(s, task, half, count, preset_true, preset_pred, live, lca_bits)
        if count < 0:
            return -1
        half, lca_bits = STATES - half, lca_bits & live


def _next_task(s: Scratch, live: int, first: int) -> int:
    """Work on the live cell nearest to closing. A bridge waits for all who may choose its LCA."""
    t, best, fewest = first, -1, TASKS + 1
    while live:
        c = s.slots[_lowest_bit(live)]
        live &= live - 1
        if s.cells[c]["users"] < fewest:
            best, fewest = c, s.cells[c]["users"]
    if best >= 0:
        t = _other_user(s, best, t)
    if s.tasks[t]["guard"] >= 0:
        t = _other_user(s, int64(s.tasks[t]["guard"]), t)
    return t


def _other_user(s: Scratch, c: int, fallback: int) -> int:
    """The earliest open task of a cell. Labels' tasks come before bridges."""
    t, touch = fallback, s.cells[c]["touch"]
    while touch >= 0:
        user = s.touches[touch]["task"]
        t = t if s.tasks[user]["done"] else user
        touch = s.touches[touch]["previous"]
    return t


def _open_cells(s: Scratch, task: np.void, live: int, lca_bits: int) -> tuple[int, ...]:
    """Give a bit of the state to the task's cells, but for those that it alone touches."""
    preset_true = preset_pred = closing = 0
    for touch in range(task["touch"], task["touch_stop"]):
        c = s.touches[touch]["cell"]
        cell = s.cells[c]
        cell["users"] -= 1
        if cell["users"] == 0 and c != task["guard"]:
            closing |= cell["bit"]
            continue
        if cell["bit"] == 0:
            slot = _lowest_bit(~live)
            if slot == SLOTS:
                return -1, 0, 0, 0, 0
            s.slots[slot], cell["bit"] = c, 1 << slot
            live |= cell["bit"]
            lca_bits |= cell["bit"] * (cell["key"] & 1)
            preset_true |= cell["bit"] * (cell["fixed"] & 1)
            preset_pred |= cell["bit"] * (cell["fixed"] >> 1)
        closing |= cell["bit"] * (cell["users"] == 0)
    return live, lca_bits, preset_true, preset_pred, closing


def _price_options(s: Scratch, task: np.void) -> None:
    """Split each option into the bits it sets and the cost of the cells that have no bit."""
    side = task["side"]
    for o in range(task["option"], task["option_stop"]):
        option = s.options[o]
        mask = cost = 0
        for item in range(option["item"], option["item_stop"]):
            cell = s.cells[s.items[item]]
            mask |= cell["bit"]
            if cell["bit"] == 0:
                cost += _price(int64(1), cell["fixed"] >> (1 - side) & 1, cell["key"] & 1, side)
        option["mask"], option["cost"] = mask, cost


def _price(new: int, other: int, lca_bits: int, side: int) -> int:
    """The cost of setting the `new` bits of a side, given the other side's bits."""
    nodes = new & ~lca_bits
    return (
        _count_bits(new & lca_bits & ~other) * COST_LCA
        + _count_bits(nodes) * (COST_NODE + (1 - side) * COST_TRUE)
        + _count_bits(nodes & other) * COST_OVERLAP
    )


def _advance(
    s: Scratch,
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
        s.table[bucket] = -1
    guard = s.cells[task["guard"]]["bit"] if task["guard"] >= 0 else 0
    stop = target
    for state in range(half, half + count):
        true, pred = s.states[state]["true"] | preset_true, s.states[state]["pred"] | preset_pred
        bits, other = (pred, true) if side else (true, pred)
        needed = guard & other & ~bits == guard
        for o in range(task["option"], task["option_stop"] if needed else task["option"] + 1):
            if stop - target == STATES:
                return -1
            new, cost = 0, s.states[state]["cost"]
            if needed:
                new = s.options[o]["mask"] & ~bits
                cost += s.options[o]["cost"] + _price(new, other, lca_bits, side)
            new_true, new_pred = (true, pred | new) if side else (true | new, pred)
            stop = _keep_cheapest(s, new_true & keep, new_pred & keep, cost, size, stop)
    return stop - target


def _keep_cheapest(s: Scratch, true: int, pred: int, cost: int, size: int, stop: int) -> int:
    mixed = (true % 2147483629) * 1597334677 + (pred % 2147483587) * 1181783497
    bucket = (mixed >> 20) & (size - 1)
    while s.table[bucket] >= 0:
        state = s.states[s.table[bucket]]
        if state["true"] == true and state["pred"] == pred:
            state["cost"] = min(state["cost"], cost)
            return stop
        bucket = (bucket + 1) & (size - 1)
    s.table[bucket] = stop
    s.states[stop]["true"], s.states[stop]["pred"], s.states[stop]["cost"] = true, pred, cost
    return stop + 1
