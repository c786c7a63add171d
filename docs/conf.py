"""The site is the README, the changelog and the pages here, with the API from the docstrings.

Sphinx reads the clone's top folder, so that the pages' links work both there and on the site.
"""

import re
from pathlib import Path
from typing import Any

import sklearn_hier

project, release = "sklearn-hier", sklearn_hier.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md", "docs/*.rst"]
default_role, myst_heading_anchors = "py:obj", 3
numpydoc_show_class_members = False
autodoc_typehints = "none"
html_theme, html_title = "furo", project


def _with_contents(app: Any, page: str, source: list[str]) -> None:
    """The lists of pages in the README and the two indexes are also the site's menu."""
    if page in (root_doc, "docs/recipes/index", "docs/reference"):
        pages = re.findall(r"^- \[.*?\]\((.*?)\.(?:md|rst)\)", source[0], re.MULTILINE)
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", "", *pages, "```\n"])


def _with_front_page(app: Any, error: Exception | None) -> None:
    if error is None:
        front = Path(app.outdir, f"{root_doc}.html")
        front.with_name("index.html").write_bytes(front.read_bytes())


def _is_scikit_learns(app: Any, what: str, name: str, *rest: Any) -> bool | None:
    """It adds these methods to estimators, and their docstrings link into its own site."""
    return True if name.startswith("set_") and name.endswith("_request") else None


def setup(app: Any) -> None:
    app.connect("source-read", _with_contents)
    app.connect("autodoc-skip-member", _is_scikit_learns)
    app.connect("build-finished", _with_front_page)
