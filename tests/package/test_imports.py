"""The shape of the package: no import circle, and argparse in one module."""

import ast
from pathlib import Path

import networkx as nx

import sklearn_hier

ROOT = Path(sklearn_hier.__file__).parent


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


SOURCES = {name_of(path): path.read_text("utf-8") for path in ROOT.rglob("*.py")}


def imports(source):
    """The modules that a source imports, also inside functions and for types alone."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in SOURCES else node.module


def test_no_import_circle():
    graph = nx.DiGraph((name, other) for name in SOURCES for other in imports(SOURCES[name]))
    assert graph.has_edge("sklearn_hier.files._jobs", "sklearn_hier.files._options")
    assert [sorted(x) for x in nx.strongly_connected_components(graph) if len(x) > 1] == []


def test_only_the_parser_knows_argparse():
    users = [name for name, source in SOURCES.items() if "argparse" in imports(source)]
    assert users == ["sklearn_hier.evaluator._arguments"]
