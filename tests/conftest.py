import json
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from sklearn_hier import Hierarchy
from sklearn_hier.evaluator import main

pytest.register_assert_rewrite("tests.helpers")

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("SKLEARN_HIER_REFERENCE")
    if not folder:
        pytest.skip("SKLEARN_HIER_REFERENCE is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def mesh(reference):
    def rows(name):
        return [line.split() for line in (reference / "mesh" / name).read_text().splitlines()]

    return SimpleNamespace(
        hierarchy=Hierarchy(rows("hierarchy.txt")),
        true=rows("gold.txt"),
        pred=rows("mti.txt"),
        numbering={label: int(number) for label, number in rows("numbering.txt")},
        expected=np.loadtxt(reference / "mesh/expected_per_sample.tsv", skiprows=1),
    )


@pytest.fixture(scope="session")
def taxa():
    return Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")])


@pytest.fixture(scope="session")
def blobs():
    """Four overlapping classes of `taxa`; siblings lie closer than cousins."""
    rng = np.random.default_rng(0)
    centres = {"cat": (0, 0), "dog": (0, 1.5), "oak": (3, 0), "rose": (3, 1.5)}
    y = rng.choice(list(centres), size=160)
    return np.array([centres[label] for label in y]) + rng.normal(size=(160, 2)), y


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a fresh working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def command(capsys):
    """Runs the command in this process."""

    def run(*flags):
        try:
            code = main(list(map(str, flags)))
        except SystemExit as stop:
            code = stop.code
        output = capsys.readouterr()
        return SimpleNamespace(code=code, out=output.out, err=output.err)

    def as_json(*flags):
        result = run(*flags, "--format", "json")
        assert result.code == 0, result.err
        return json.loads(result.out)

    def refusal(*flags):
        result = run(*flags)
        assert (result.code, result.out) == (2, "")
        return result.err

    return SimpleNamespace(run=run, json=as_json, refusal=refusal)
