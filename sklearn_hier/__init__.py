"""Exact, fast evaluation of hierarchical classifiers for scikit-learn.

The public names are listed in ``__init__.pyi``. They load on first use, so that the command starts
without scikit-learn or numba.
"""

import sys

import lazy_loader

from sklearn_hier._stored import FormerModules

sys.meta_path.append(FormerModules())

_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import must not hide the standard library's io.
__all__ = [
    name for name in _names if name not in ("exceptions", "files", "io", "plot", "__version__")
]


def __getattr__(name: str) -> object:
    """A public name; or an error that lists ours for one of scikit-learn's, such as f1_score."""
    if name in _names:
        return _load(name)
    ours = " or ".join(known for known in _names if known.endswith(f"_{name}"))
    raise AttributeError(f"sklearn_hier has no {name}" + (f". Use {ours}." if ours else "."))
