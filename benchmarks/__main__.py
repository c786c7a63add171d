"""Prints every ratio. Name groups to run only those; the exit status is 1 if a target is missed."""

import compileall
import importlib
import platform
import sys

from threadpoolctl import threadpool_limits

import sklearn_hier
from benchmarks.data import REFERENCE

GROUPS = [
    "measures",
    "single",
    "scores",
    "command",
    "ranking",
    "fields",
    "extreme",
    "features",
    "selection",
    "decisions",
    "intervals",
    "scale",
    "cliffs",
    "survey",
]


def main() -> int:
    groups = sys.argv[1:] or GROUPS
    if not set(groups) <= set(GROUPS):
        sys.exit(f"The groups are {', '.join(GROUPS)}.")
    source = "reference" if REFERENCE else "generated"
    print(f"Python {platform.python_version()}, {platform.machine()}, {source} data")
    compileall.compile_dir(sklearn_hier.__path__[0], quiet=1)  # as installing does for the peers
    missed = False
    with threadpool_limits(1):
        for group in groups:
            print(f"\n{group}")
            for row in importlib.import_module(f"benchmarks.{group}").run():
                print(f"  {row}", flush=True)
                missed |= row.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
