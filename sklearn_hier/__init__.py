"""Exact, fast evaluation of hierarchical classifiers for scikit-learn.

The public names are listed in ``__init__.pyi``. They load on first use, so that the command starts
without scikit-learn or numba.
"""

import sys

import lazy_loader

from sklearn_hier._stored import FormerModules

sys.meta_path.append(FormerModules())

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import must not hide the standard library's io.
__all__ = [
    name for name in _names if name not in ("exceptions", "files", "io", "plot", "__version__")
]
