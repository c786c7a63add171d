"""Every public name's help() stands alone, in numpydoc's form."""

import inspect

import pytest
from numpydoc.validate import validate

import sklearn_hier as sh

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (sh, sh.files, sh.io, sh.plot)
    for name in module.__all__
}
METHODS = [
    f"{path}.{name}"
    for path, item in PUBLIC.items()
    if isinstance(item, type)
    for name, method in inspect.getmembers(item, inspect.isroutine)
    if name[0] != "_" and (getattr(method, "__module__", None) or "").startswith("sklearn_hier")
]
# Here a summary starts beside the opening quotes, may be all the prose, and may be a noun phrase.
STYLE = {"GL01", "GL02", "ES01", "SS05"}


def faults(path, optional=()):
    return [text for code, text in validate(path)["errors"] if code not in {*STYLE, *optional}]


@pytest.mark.parametrize("path", PUBLIC)
def test_names(path):
    assert faults(path) == []


@pytest.mark.parametrize("path", METHODS)
def test_methods(path):
    """Their class has the examples and the cross-references."""
    assert faults(path, optional=["SA01", "EX01"]) == []
