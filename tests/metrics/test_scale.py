"""Awkward sizes give the exact answer or a clear refusal. Times are measured in benchmarks/."""

import itertools
import random
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

import sklearn_hier as sh
from sklearn_hier import Hierarchy, LimitError
from sklearn_hier.io import load_arff, read_labels
from sklearn_hier.metrics._kernels import lca_program
from sklearn_hier.metrics._kernels.runner import run_rows
from tests.helpers import ROOT, naive
from tests.helpers.measures import by_program, rows
from tests.helpers.strategies import ladder, problems


def test_ladder_with_2_to_the_40_paths():
    hierarchy = Hierarchy([*ladder(40), ("top", "x")])
    sides = ["bottom"] * 3, ["x", "top", "a5"]
    assert rows(sh.lca_counts(*sides, hierarchy=hierarchy)) == [(1, 42, 2), (1, 42, 1), (1, 36, 1)]
    assert rows(sh.hierarchical_counts(*sides, hierarchy=hierarchy))[2] == (11, 81, 11)
    options = {"hierarchy": hierarchy, "numbering": {x: i for i, x in enumerate(hierarchy, 1)}}
    assert sh.hemkit_scores(["bottom"], ["a39"], **options)["LCA-R"] == 0.5
    with pytest.raises(LimitError, match="Sample 1 .* Lower max_distance"):
        sh.hemkit_scores(["x", "bottom"], ["x", "x"], max_distance=None, **options)


def test_chain_5000_deep():
    chain = Hierarchy([(n, n + 1) for n in range(1, 5001)])
    assert rows(sh.lca_counts([5001], [2], hierarchy=chain)) == [(1, 5000, 1)]
    assert rows(sh.hierarchical_counts([5001], [2], hierarchy=chain)) == [(1, 5000, 1)]
    assert sh.tree_distance([5001], [2], hierarchy=chain) == 4999
    assert sh.hemkit_scores([5001], [2], hierarchy=chain, max_distance=None)["LCA-R"] == 1 / 5000
    assert len(sh.hierarchical_classification_report([5001], [2], hierarchy=chain).nodes) == 5000


LARGE_DAG = """
import random, resource
import sklearn_hier as sh
from tests.helpers.measures import by_program, rows
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)
rng = random.Random(0)
edges = [(rng.randrange(n // 3, n // 2 + 1), n) for n in range(1, 300_000) for _ in range(2)]
hierarchy = sh.Hierarchy(edges)
true, pred = ([rng.sample(range(300_000), 3) for _ in range(5)] for _ in range(2))
assert rows(sh.lca_counts(true, pred, hierarchy=hierarchy)) == by_program(true, pred, hierarchy)
t, p = ({*own[0]}.union(*map(hierarchy.ancestors, own[0])) - {0} for own in (true, pred))
counts = sh.hierarchical_counts(true, pred, hierarchy=hierarchy)
assert rows(counts)[0] == (len(t & p), len(t), len(p))
try:
    sh.tree_distance([5], [6], hierarchy=hierarchy)
except sh.LimitError as error:
    print(error)
"""


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with a Linux resource limit")
def test_dag_of_300_000_nodes_under_a_memory_cap():
    output = subprocess.check_output(
        [sys.executable, "-c", LARGE_DAG], cwd=ROOT, text=True, timeout=600
    )
    assert "(node, ancestor) pairs" in output


@pytest.mark.parametrize("include_root", [False, True])
@given(problems())
def test_walking_up_equals_the_ancestor_table(monkeypatch, include_root, problem):
    edges, true, pred = problem
    monkeypatch.setattr("sklearn_hier.hierarchy._graph._SMALL_TABLE", 0)
    monkeypatch.setattr("sklearn_hier._utils.limits.ANCESTOR_PAIRS", 0)
    counts = sh.hierarchical_counts(
        true, pred, hierarchy=Hierarchy(edges), include_root=include_root
    )
    assert rows(counts) == [
        naive.hierarchical(edges, *pair, include_root) for pair in zip(true, pred)
    ]


@pytest.mark.parametrize(("size", "samples"), [(100, 3), (500, 1)])
def test_hundreds_of_go_labels_a_side(reference, size, samples):
    go, rng = load_arff(reference / "arff/clus_go/pheno_GO.test.arff").hierarchy, random.Random(0)
    true, pred = ([rng.sample(go.labels, size) for _ in range(samples)] for _ in range(2))
    assert rows(sh.lca_counts(true, pred, hierarchy=go)) == by_program(true, pred, go)


def test_memory_does_not_grow_with_the_closure():
    chain = Hierarchy([(n, n + 1) for n in range(400)])
    labels = sparse.csr_array(np.ones((50_000, 1)))
    tracemalloc.start()
    assert (
        sh.hierarchical_f1_score(labels, labels, hierarchy=chain, classes=[400], average="macro")
        == 1
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 400


def lca_on_a_ladder():
    return sh.lca_counts(
        ["top", "bottom"], ["top", {"top", "x"}], hierarchy=Hierarchy([*ladder(40), ("top", "x")])
    )


@pytest.mark.parametrize(
    ("limit", "value", "call", "message"),
    [
        ("NODES", 2, lambda: Hierarchy([(1, 2), (1, 3)]), "nodes: the limit is 2"),
        ("NODES", 2, lambda: Hierarchy.from_paths([[1, 2, 3]]), "nodes"),
        ("EDGES", 1, lambda: Hierarchy([(1, 2), (1, 3)]), "edges"),
        ("DEPTH", 9_999, lambda: Hierarchy([(n, n + 1) for n in range(10_000)]), "levels"),
        (
            "ANCESTOR_PAIRS",
            99,
            lambda: sh.tree_distance(["a1"], ["a1"], hierarchy=Hierarchy(ladder(7))),
            "pairs",
        ),
        ("LCA_LABELS", 1, lca_on_a_ladder, "labels in sample 1"),
        ("SOLVER_VARIABLES", 9, lca_on_a_ladder, "sample 1 .* possible steps"),
        ("SOLVER_WORK", 0, lca_on_a_ladder, "sample 1 .* steps of the search"),
        (
            "FILE_BYTES",
            9,
            lambda: read_labels(ROOT / "examples/files/truth.tsv"),
            "limit of 9 bytes",
        ),
    ],
)
def test_limits(monkeypatch, limit, value, call, message):
    assert call() is not None  # It succeeds under the real limit.
    monkeypatch.setattr(f"sklearn_hier._utils.limits.{limit}", value)
    with pytest.raises(ValueError, match=message):
        call()


def test_an_interrupt_stops_every_thread():
    interrupted, done = threading.Event(), []

    def kernel(problem, scratch, start, stop, out):
        if threading.current_thread() is threading.main_thread():
            interrupted.set()
            raise KeyboardInterrupt
        interrupted.wait()
        done.append(start)
        return start + 1

    with pytest.raises(KeyboardInterrupt):
        run_rows(kernel, None, list, np.empty(10**7), 2, lambda block, start: None)
    assert len(done) < 10**6


def test_the_solver_serves_several_threads():
    hierarchy, rng = Hierarchy(ladder(16)), random.Random(0)
    true, pred = ([rng.sample(hierarchy.labels, 2) for _ in range(600)] for _ in range(2))
    one, two = (sh.lca_counts(true, pred, hierarchy=hierarchy, n_jobs=n) for n in (1, 2))
    assert rows(one) == rows(two)


def many_parents(rng, n_parents, n_leaves, each):
    """Leaves under many of the same parents, which lie at two depths."""
    edges = [("root" if p < 4 else f"p{rng.randrange(4)}", f"p{p}") for p in range(n_parents)]
    leaves = [f"leaf{n}" for n in range(n_leaves)]
    edges += [(f"p{p}", leaf) for leaf in leaves for p in rng.sample(range(n_parents), each)]
    return Hierarchy(edges), leaves


@pytest.mark.parametrize("steps", [0, 300, 10**6])
def test_covers_give_the_counts_of_the_kernel(monkeypatch, steps):
    monkeypatch.setattr(lca_program, "_STEPS", steps)
    rng = random.Random(steps)
    hierarchy, leaves = many_parents(rng, 40, 30, 16)
    pool = [*leaves, "p5", "p6", "p7", "p8", "p9"]
    true, pred = ([rng.sample(pool, 2) for _ in range(25)] for _ in range(2))
    expected = by_program(true, pred, hierarchy)
    monkeypatch.setattr(lca_program, "_MOST_COVERED", 0)
    assert rows(sh.lca_counts(true, pred, hierarchy=hierarchy)) == expected


@pytest.mark.parametrize("seed", range(30))
def test_covers_against_enumeration(seed):
    rng = random.Random(seed)
    candidates = [set(rng.sample(range(10), rng.randint(1, 4))) for _ in range(9)]
    subsets = (set(x) for size in range(10) for x in itertools.combinations(range(10), size))
    found = [nodes for nodes in subsets if all(nodes & own for own in candidates)]
    smallest = [nodes for nodes in found if len(nodes) == len(found[0])]
    covers = lca_program.Covers(candidates)
    assert covers.smallest() in smallest
    assert covers.useless(len(found[0])) == set().union(*candidates).difference(*smallest)


def test_ten_labels_a_side_with_50_parents_each(monkeypatch):
    """Three parents have all the leaves between them, and no two have."""
    rng, leaves = random.Random(0), [f"leaf{n}" for n in range(20)]
    edges = [(f"p{p}", leaf) for leaf in leaves for p in rng.sample(range(3, 200), 49)]
    edges += [(f"p{n % 3}", leaf) for n, leaf in enumerate(leaves)]
    below = [{leaf for parent, leaf in edges if parent == f"p{p}"} for p in range(200)]
    assert all(len(a | b) < 20 for a, b in itertools.combinations(below, 2))
    monkeypatch.setattr("sklearn_hier._utils.limits.SOLVER_VARIABLES", 0)
    counts = sh.lca_counts([leaves[:10]], [leaves[10:]], hierarchy=Hierarchy(edges))
    assert rows(counts) == [(3, 13, 13)]


def covering_problem():
    """The relaxation is far from whole, so the integer search has much to do."""
    rng = random.Random(0)
    edges = [(f"p{p}", c) for c in range(120) for p in rng.sample(range(60), 6)]
    graph = (hierarchy := Hierarchy([(p, str(c)) for p, c in edges])).graph
    return graph, *(hierarchy.nodes(list(map(str, range(i, 120, 2)))).tolist() for i in (0, 1))


def test_ctrl_c_in_the_solver(monkeypatch):
    check = lca_program._Program._check

    def press_and_check(program, event):
        signal.raise_signal(signal.SIGINT)
        check(program, event)

    monkeypatch.setattr(lca_program._Program, "_check", press_and_check)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        lca_program.best_graphs(*covering_problem())
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler


def test_the_solver_gives_up_after_the_same_work_every_time(monkeypatch):
    spent = []
    monkeypatch.setattr("sklearn_hier._utils.limits.SOLVER_WORK", 60_000_000)
    check = lca_program._Program._check

    def check_and_note(program, event):
        check(program, event)
        spent.append(program.work)

    monkeypatch.setattr(lca_program._Program, "_check", check_and_note)
    for _ in range(2):
        with pytest.raises(LimitError, match="steps of the search"):
            lca_program.best_graphs(*covering_problem())
    assert spent[: len(spent) // 2] == spent[len(spent) // 2 :] != []


@pytest.mark.parametrize("include_root", [False, True])
@pytest.mark.parametrize("size", [40, 700])
def test_many_rows_count_the_commonest_ancestors_as_bits(size, include_root):
    rng = random.Random(size)
    edges = [(rng.randrange(node), node) for node in range(1, size) for _ in range(2)]
    true, pred = ([rng.sample(range(size), rng.randrange(7)) for _ in range(600)] for _ in range(2))
    counts = sh.hierarchical_counts(
        true, pred, hierarchy=Hierarchy(edges), include_root=include_root
    )
    assert rows(counts) == [naive.hierarchical(edges, *x, include_root) for x in zip(true, pred)]
