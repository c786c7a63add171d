"""The class hierarchy."""

from sklearn_hier.hierarchy._hierarchy import Hierarchy

__all__ = ["Hierarchy"]
