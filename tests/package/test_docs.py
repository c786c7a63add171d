"""Runs the examples in the README and docs/: Python blocks, and console blocks of the command."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sklearn_hier
from sklearn_hier._utils import limits
from tests.helpers import ROOT, blocks

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def skip_without_deep_learning(text):
    """These libraries are too large for the test extra. test_recipes.py runs without them."""
    for library in re.findall(r"^(?:from|import) (torch|transformers)\b", text, re.M):
        pytest.importorskip(library)


def output_of(line, command):
    """A plain call of the command runs in this process, and anything else in a shell."""
    if line.startswith("sklearn-hier ") and not re.search(r"[|&;<>*$]", line):
        result = command.run(*shlex.split(line)[1:])
        assert result.code == 0, result.err
        return result.out
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(line, shell=True, text=True, env=os.environ | {"PATH": path})


def check_console(text, command):
    for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
        line, _, expected = step.partition("\n")
        output = output_of(line, command)
        assert doctest.OutputChecker().check_output(expected or "...", output, FLAGS), output


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_examples_in_pages(page, tmp_path, monkeypatch, command, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks(page):
        skip_without_deep_learning(text)
        if language == "console":
            capsys.readouterr()  # What earlier blocks printed is not this command's output.
            check_console(text, command)
        elif text.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(text, names, page.name, None, None)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs
        else:
            exec(text, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.system
@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name)
def test_example_scripts(script, tmp_path):
    output = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    assert "lca_f1" in output
    assert "nan" not in output.split()


def test_api_reference_names_everything():
    modules = sklearn_hier, sklearn_hier.files, sklearn_hier.io, sklearn_hier.plot
    names = [name for module in modules for name in module.__all__]
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [x for x in names + sklearn_hier.get_scorer_names() if f"`{x}`" not in page] == []
    assert all(getattr(sklearn_hier, name).__doc__ for name in sklearn_hier.__all__)


def test_limits_page_has_the_limits():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    sizes = {name: x for name, x in vars(limits).items() if type(x) is int}
    working_space = {"BLOCK_ENTRIES", "DECODING_ENTRIES", "LCA_ANCESTOR_PAIRS"}
    assert {name for name, x in sizes.items() if f" {x:,} " not in page} <= working_space
