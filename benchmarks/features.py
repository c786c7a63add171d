"""Groups, runs and names, against the same work without them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import sklearn_hier as sh
from benchmarks.data import mesh
from benchmarks.harness import Row, seconds, times_peer


def groups() -> Iterator[Row]:
    data, icd, rng = mesh(), sh.Hierarchy.icd10(), np.random.default_rng(0)
    true = rng.choice(icd.labels, 200_000)
    pred = np.where(rng.random(len(true)) < 0.7, true, rng.choice(icd.labels, len(true)))
    workloads = {
        "the MeSH workload": (data.true, data.pred, data.hierarchy, data.classes),
        "200,000 ICD-10 codes": (true, pred, icd, None),
    }
    for what, (true, pred, hierarchy, classes) in workloads.items():
        options = {"hierarchy": hierarchy, "classes": classes, "zero_division": 0}
        sites = rng.integers(100, size=true.shape[0])
        times = seconds(
            partial(sh.evaluate_by, true, pred, groups=sites, **options),
            partial(sh.evaluate, true, pred, **options),
        )
        yield times_peer(f"100 groups of {what}, over one evaluate", *times)


def runs() -> Iterator[Row]:
    data = mesh()
    shifted = [data.pred[np.roll(np.arange(data.pred.shape[0]), 999 * k)] for k in range(10)]
    compare = partial(sh.compare, data.true, hierarchy=data.hierarchy, classes=data.classes)
    times = seconds(
        lambda: compare([data.true, {"runs": shifted}]),
        lambda: compare([data.true, data.pred]),
        repeat=3,
    )
    yield times_peer("Ten runs against a baseline, over one", *times, 11)


def names() -> Iterator[Row]:
    """Each call looks its labels up anew. The table of names is built once, as in use."""
    icd, rng = sh.Hierarchy.icd10(), np.random.default_rng(0)
    named = icd.with_spellings(titles=True, ignore_case=True)
    titles = {code: title.lower() for code, title in icd.titles(icd).items()}
    codes = [code for code, title in titles.items() if title in named]
    true, pred = (rng.choice(codes, 1_000_000).tolist() for _ in range(2))
    # Answers that were read from a file are all objects of their own.
    by_name = "\n".join(map(titles.__getitem__, pred)).split("\n")
    times = seconds(
        lambda: sh.hierarchical_f1_score(true, by_name, hierarchy=named),
        lambda: sh.hierarchical_f1_score(true, pred, hierarchy=icd),
        repeat=3,
    )
    yield times_peer("A million titles in lower case, over a million codes", *times)


def run() -> Iterator[Row]:
    yield from groups()
    yield from runs()
    yield from names()
