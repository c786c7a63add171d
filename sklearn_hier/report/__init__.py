"""What a report holds, and its renderings."""

from sklearn_hier.report._contents import CATALOGUE_CLASSES, Contents
from sklearn_hier.report._formats import render

__all__ = ["CATALOGUE_CLASSES", "Contents", "render"]
