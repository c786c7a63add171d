"""One result object, and its renderings."""

from sklearn_hier.report._formats import render
from sklearn_hier.report._report import Report

__all__ = ["Report", "render"]
