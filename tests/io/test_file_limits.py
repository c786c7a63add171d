"""Small files that unpack to a great size are refused, in a process with little memory."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

from tests.helpers.layouts import saved

CAPPED = """
import resource, sys
from sklearn_hier._utils import limits
from sklearn_hier.evaluator import main
limits.FILE_BYTES = 50_000_000
resource.setrlimit(resource.RLIMIT_DATA, (2**30,) * 2)
sys.exit(main(["-g", "truth", "-p", "run"]))
"""


def archive(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def claimed_array(shape):
    about = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return saved(lambda file: np.lib.format.write_array_header_1_0(file, about))


def far_corner():
    book = openpyxl.Workbook()
    for row in range(1, 20_000):
        book.active.cell(row, 1, "a")
    book.active["XFD1"] = "b"
    return saved(book.save)


def parquet(column, copies):
    def save(file):
        table = pa.table({"id": column, "label": column})
        with pq.ParquetWriter(file, table.schema, compression="zstd") as writer:
            for _ in range(copies):
                writer.write_table(table)

    return saved(save)


FILES = {
    "gzip": (lambda: gzip.compress(b"a\tb\n" * 10**6) * 1000, "past the limit"),
    "xlsx": (lambda: archive({"xl/workbook.xml": b" " * 60_000_000}), "past the limit"),
    "wide xlsx": (far_corner, "out of memory"),
    "npz": (lambda: archive({"a.npy": bytes(60_000_000)}), "past the limit"),
    "npy": (lambda: claimed_array((10**6, 10**6)), "too short for the shape"),
    "sparse npz": (
        lambda: saved(lambda file: sparse.save_npz(file, sparse.coo_array((10**10, 2)))),
        "past the limit",
    ),
    "parquet": (lambda: parquet(pa.nulls(10**6, pa.int8()), 60), "past the limit"),
    "json": (lambda: "[" * 10**6, "nested too deeply"),
    "json cell": (lambda: '{"d1": ' + '{"a": ' * 10**5, "nested too deeply"),
    "list cell": (lambda: "d1\t" + "[" * 10**5 + "]" * 10**5 + "\n", "no list of labels"),
    "many rows": (lambda: "d1\ta\n" * 9_000_000, "out of memory"),
}


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize("name", FILES)
def test_one_message_under_a_cap_on_memory(write, name):
    content, message = FILES[name]
    write("truth", "d1\ta\n"), write("run", content())
    result = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-p - <&-", "closed"),
        ("-p truth >&-", "closed"),
        ("-p truth >/dev/full", "cannot be written"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_closed_streams(write, flags, message):
    line = f"'{sys.executable}' -m sklearn_hier.evaluator -g {write('truth', 'd1,a')} {flags}"
    result = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr


FORKED = """
import multiprocessing, sys
from sklearn_hier.io import _forks, read_labels
if sys.argv[1] == "used":
    read_labels("run")
    _forks._PATIENCE = 0.5
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(len(pool.apply_async(read_labels, ["run"]).get(60)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.parametrize(("parent", "result"), [("used", "do not survive a fork"), ("new", "5000")])
def test_reading_after_a_fork_does_not_hang(parent, result, write):
    write("run", "".join(f"d{i}\tx{i % 7}\n" for i in range(5000)))
    done = subprocess.run([sys.executable, "-c", FORKED, parent], capture_output=True, text=True)
    assert result in done.stdout + done.stderr
