import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from sklearn_hier import Hierarchy

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")
os.environ.setdefault("MPLBACKEND", "Agg")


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
