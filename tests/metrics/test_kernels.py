"""Kernels give the same counts as Python and compiled, whatever state numba's cache is in."""

import os
import random
import signal
import subprocess
import sys

import numpy as np
import pytest

import sklearn_hier as sh
from sklearn_hier.metrics._kernels import hemkit_walks, lca_search, runner
from tests.helpers import ROOT, naive
from tests.helpers.measures import per_sample, rows
from tests.helpers.strategies import random_problem

KERNELS = lca_search.count_rows, hemkit_walks.count_rows
on_posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")


def run(code, folder=ROOT, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def check_against_the_definitions(seeds):
    for seed in seeds:
        edges, true, pred = random_problem(random.Random(seed), samples=6, fewest=1)
        edges = [(parent + 1, child + 1) for parent, child in edges]  # HEMKit counts from 1
        true, pred = ([{x + 1 for x in row} for row in side] for side in (true, pred))
        hierarchy, pairs, limit = sh.Hierarchy(edges), list(zip(true, pred)), 1 + seed % 4
        counts = sh.lca_counts(true, pred, hierarchy=hierarchy)
        assert rows(counts) == [naive.lca(edges, *pair) for pair in pairs]
        figures = per_sample(true, pred, hierarchy=hierarchy, max_distance=limit)
        np.testing.assert_allclose(figures, [naive.hemkit(edges, *pair, limit) for pair in pairs])


def check_every_index():
    """Make the kernels, as Python, refuse each index with which compiled code would leave its
    array. Their plain arrays refuse one past the end already."""

    def unsigned(index):
        assert index >= 0
        return index

    def new_record(records, index):
        assert 0 <= index < len(records)
        records[index] = records.default_factory()
        return records[index]

    lca_search.unsigned = hemkit_walks.unsigned = unsigned
    runner._LazyRecords.__missing__ = new_record


def test_with_the_compiler_disabled_and_every_index_checked():
    code = """
from tests.metrics.test_kernels import KERNELS, check_against_the_definitions, check_every_index
check_every_index()
check_against_the_definitions(range(150))
print(*(kernel.compiled for kernel in KERNELS))
"""
    assert run(code, NUMBA_DISABLE_JIT="1") == ["None", "None"]


def test_compiled(monkeypatch):
    for kernel in KERNELS:
        monkeypatch.setattr(kernel, "python_work", 0)
    check_against_the_definitions(range(150))
    assert all(kernel.compiled for kernel in KERNELS)


def test_small_inputs_and_other_measures_do_not_load_numba():
    code = """
import sys, sklearn_hier as sh
tree = sh.Hierarchy([(1, 2), (1, 3)])
sh.get_scorers(["hierarchical_f1", "neg_tree_distance", "lca_f1"], hierarchy=tree)
for measure in sh.flat_f1_score, sh.hierarchical_f1_score, sh.tree_distance:
    measure([2], [3], hierarchy=tree)
print(sh.lca_f1_score([2] * 99_999, [3] * 99_999, hierarchy=tree))
print(sh.lca_f1_score([{2, 3}], [{3}], hierarchy=tree))
print(sh.hemkit_lca_f1_score([2], [3], hierarchy=tree), "numba" in sys.modules)
"""
    assert run(code) == ["0.5", "0.8", "0.5", "False"]


# A kernel that compiles in a moment. It prints its answer, and whether it came from the cache.
DOUBLE = """
def twice(x):
    return 2 * x
def kernel(x):
    return twice(x)
"""
CALL = """
from double import kernel
from sklearn_hier.metrics._kernels.jit import Compiler
compiled = Compiler(kernel).compiled(21)
print(compiled(21), bool(compiled.stats.cache_hits))
"""


@pytest.fixture
def call(tmp_path):
    (tmp_path / "double.py").write_text(DOUBLE)
    return lambda first="": run(first + CALL, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))


@pytest.mark.system
def test_a_damaged_cache_is_mended(call, tmp_path):
    assert call() == ["42", "False"]
    for suffix, damage in [
        ("nbi", lambda content: content[:20]),
        ("nbc", lambda content: b""),
        ("nbc", lambda content: content.replace(b"\xc3", b"\xcc")),  # Each return becomes a trap.
    ]:
        (path,) = tmp_path.glob(f"cache/*/*.{suffix}")
        path.write_bytes(damage(path.read_bytes()))
        assert [call(), call()] == [["42", "False"], ["42", "True"]]


@pytest.mark.system
def test_the_command_says_when_it_compiles(call):
    as_the_command = """
import sys
from types import SimpleNamespace
from sklearn_hier import files
from sklearn_hier.evaluator import main
from double import kernel
from sklearn_hier.metrics._kernels.jit import Compiler
def job(**keywords):
    Compiler(kernel).compiled(21)
    return SimpleNamespace(failures=[])
files.evaluate, sys.stderr = job, sys.stdout
main(["-g", "g", "-p", "p", "-o", "out"])
"""
    said = " ".join(call(as_the_command))
    assert said.startswith("note: compiling the search")
    assert said.count("note") == 1
    assert call(as_the_command) == ["42", "True"]


@pytest.mark.system
def test_the_library_compiles_in_silence(call):
    assert call("import sys; sys.stderr = sys.stdout") == ["42", "False"]


@pytest.mark.system
@on_posix
def test_a_full_cache(call):
    # Python would cut its own bytecode files short, and then fail to read them.
    limit_file_size = "import resource, sys; sys.dont_write_bytecode = True; "
    limit_file_size += "resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))"
    assert call(limit_file_size) == ["42", "False"]
    assert call() == ["42", "False"]


@pytest.mark.system
def test_a_cache_that_cannot_be_written(call, tmp_path):
    call()
    for path in tmp_path.glob("cache/*/*.nb?"):  # no user can write or remove these as files
        path.unlink()
        path.mkdir()
    assert call() == ["42", "False"]
    for name in ("no", "__pycache__"):
        if not (tmp_path / name).exists():
            (tmp_path / name).write_text("")
    nowhere = str(tmp_path / "no/folder")
    answer, _ = run(CALL, tmp_path, NUMBA_CACHE_DIR=nowhere, XDG_CACHE_HOME=nowhere, HOME=nowhere)
    assert answer == "42"


@pytest.mark.system
@on_posix
@pytest.mark.parametrize("event", ["numba:compile", "numba:llvm_lock"])
def test_ctrl_c_during_compilation(event, write, tmp_path):
    write("g", "".join(f"d{i}\ta\tb\ne{i}\tb\n" for i in range(9_999)))
    write("h", "r\ta\nr\tb\n")
    code = f"""
import signal
from numba.core import event
from sklearn_hier.evaluator import main
class Press(event.Listener):
    def on_start(self, _): signal.raise_signal({int(signal.SIGINT)})
    def on_end(self, _): pass
signal.signal(signal.SIGINT, signal.default_int_handler)
event.register({event!r}, Press())
print(main(["-g", "g", "-p", "g", "-H", "h"]))
"""
    assert run(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == ["130"]
