"""Prints every ratio. Name groups to run only those.

A target is twice the speed of a real alternative, or a limit on growth or memory. The other rows
are for finding what is slow.

The exit status is 1 if a target is missed. A busy host can spoil one timing, so a group with a miss
is run again, and only a target that is missed both times counts.
"""

import compileall
import importlib
import platform
import sys

from threadpoolctl import threadpool_limits

import sklearn_hier
from benchmarks.data import REFERENCE
from benchmarks.harness import Row

GROUPS = [
    "measures",
    "paths",
    "single",
    "scores",
    "command",
    "ranking",
    "fields",
    "extreme",
    "features",
    "selection",
    "decisions",
    "levels",
    "reports",
    "intervals",
    "scale",
    "cliffs",
    "survey",
]


def misses_of(group: str) -> list[Row]:
    rows = importlib.import_module(f"benchmarks.{group}").run
    print(f"\n{group}")
    doubtful = set()
    for row in rows():
        print(f"  {row}", flush=True)
        if row.missed:
            doubtful.add(row.name)
    if not doubtful:
        return []
    print(f"\n{group}, the misses once more")
    again = []
    for row in rows():
        if row.name in doubtful:
            print(f"  {row}", flush=True)
            again.append(row)
    return [row for row in again if row.missed]


def main() -> int:
    groups = sys.argv[1:] or GROUPS
    if not set(groups) <= set(GROUPS):
        sys.exit(f"The groups are {', '.join(GROUPS)}.")
    source = "reference" if REFERENCE else "generated"
    print(f"Python {platform.python_version()}, {platform.machine()}, {source} data")
    compileall.compile_dir(sklearn_hier.__path__[0], quiet=1)  # as installing does for the peers
    with threadpool_limits(1):
        missed = [row for group in groups for row in misses_of(group)]
    if missed:
        print("\nMissed twice", *missed, sep="\n  ")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
