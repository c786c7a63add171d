"""`make_report` on a frame of ICD-10 codes: making it, printing it, and writing its page."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import sklearn_hier as sh
from benchmarks.harness import Row, in_new_process, seconds, times_peer


def coded_documents(count: int) -> pd.DataFrame:
    """The codes have a long tail, 70% of the predictions are right, and there are 20 sites."""
    icd, rng = sh.Hierarchy.icd10(), np.random.default_rng(0)
    leaves = rng.permutation([code for code in icd.labels if not icd.children(code)])
    true, other = leaves[(len(leaves) ** rng.random((2, count))).astype(int) - 1]
    pred = np.where(rng.random(count) < 0.7, true, other)
    return pd.DataFrame({"true": true, "pred": pred, "site": rng.integers(20, size=count)})


def rendered(frame: pd.DataFrame, format: str, by_site: bool = False) -> str:
    groups = frame["site"] if by_site else None
    report = sh.make_report(frame["true"], frame["pred"], hierarchy="icd10", groups=groups)
    return report.render(format)


def summary_time(count: int) -> float:
    rendered(coded_documents(200), "summary")  # so that imports are not timed
    job = partial(rendered, coded_documents(count), "summary")
    return seconds(job, repeat=1, warm=False)[0]


def run() -> Iterator[Row]:
    for count in (200, 100_000):
        frame = coded_documents(count)
        for what, options in {
            "summary": ("summary",),
            "summary by 20 sites": ("summary", True),
            "page": ("html",),
        }.items():
            (taken,) = seconds(partial(rendered, frame, *options), repeat=1)
            yield Row(f"The {what} of {count:,} documents", taken, "s")

    code = "from benchmarks.reports import summary_time; result = summary_time({})"
    (small, _), (large, peak) = (in_new_process(code.format(x)) for x in (100_000, 1_000_000))
    yield times_peer("The summary of a million documents, time over 100,000", large, small, 12)
    yield Row("The summary of a million documents, peak memory", peak, "GB", high=2)
