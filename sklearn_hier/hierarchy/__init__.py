"""The class hierarchy."""

from sklearn_hier.hierarchy._hierarchy import Hierarchy
from sklearn_hier.hierarchy._other_forms import as_hierarchy

__all__ = ["Hierarchy", "as_hierarchy"]
