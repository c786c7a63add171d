"""Timing, and the rows of the printed table."""

import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Stored(ClassifierMixin, BaseEstimator):
    """Predicts its input, so that only scoring is timed."""

    classes_ = np.arange(3)

    def predict(self, X: Any) -> Any:
        return X


class Row(NamedTuple):
    what: str
    value: float
    unit: str
    low: float | None = None
    high: float | None = None
    detail: str = ""

    @property
    def name(self) -> str:
        """What it is in every run. A final remark in brackets may differ."""
        return re.sub(r" \(\w+\)$", "", self.what)

    @property
    def missed(self) -> bool:
        return not (self.low or 0) <= self.value <= (self.high or float("inf"))

    def __str__(self) -> str:
        target = f">= {self.low:g}" if self.low else f"<= {self.high:g}" if self.high else ""
        verdict = "MISSED" if self.missed else "met" if target else ""
        return (
            f"{self.what:<78}{self.value:>9.3g} {self.unit:<3}{target:<9}{verdict:<7}{self.detail}"
        )


def processor_time() -> float:
    """Of this process and those that it has waited for. Other work on the machine adds little."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(
    *jobs: Callable[[], Any],
    repeat: int = 7,
    warm: bool = True,
    clock: Callable[[], float] = processor_time,
) -> list[float]:
    """Each job's best time. The jobs take turns, so that noise falls on all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeat + warm):
        for taken, job in zip(times, jobs):
            start = clock()
            job()
            taken.append(clock() - start)
    return [min(taken[warm:]) for taken in times]


def times_peer(what: str, ours: float, peer: float, high: float | None = None) -> Row:
    return Row(what, ours / peer, "x", high=high, detail=f"{ours:.3g} s against {peer:.3g} s")


def against(what: str, ours: float, alternative: float) -> Row:
    """For work that a user could really do in another way, we aim at twice the speed."""
    return speed_up(what, ours, alternative, 2)


def speed_up(what: str, ours: float, peer: float, low: float | None = None) -> Row:
    return Row(what, peer / ours, "x", low=low, detail=f"{ours:.3g} s against {peer:.3g} s")


def in_new_process(code: str, **environment: str) -> tuple[Any, float]:
    """Run code that sets `result`; return that, and the process's peak memory in GB."""
    report = (
        "\nimport json, pathlib\n"
        "status = pathlib.Path('/proc/self/status').read_text()\n"
        "print(json.dumps([result, int(status.split('VmHWM:')[1].split()[0]) / 1e6]))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code + report], env=os.environ | environment
    )
    result, peak = json.loads(output.splitlines()[-1])
    return result, peak


def processes(*programs: str, repeat: int = 5) -> tuple[list[float], list[float], list[Any]]:
    """Each program's time, peak memory and result."""
    outcomes = {}

    def start(program: str) -> None:
        outcomes[program] = in_new_process(program)

    times = seconds(*(partial(start, program) for program in programs), repeat=repeat)
    return times, [outcomes[x][1] for x in programs], [outcomes[x][0] for x in programs]
