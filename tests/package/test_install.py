"""The package as users get it: built, installed elsewhere, and with nowhere to write."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

pytestmark = [pytest.mark.system, pytest.mark.install]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files that a build needs, as they are now."""
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(
        ROOT / "sklearn_hier", folder / "sklearn_hier", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "source", "--no-gpg-sign"]):
        subprocess.check_call(git + step)
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.check_call([sys.executable, "-m", "venv", folder])
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_readme_example_and_command_without_extras(source, environment, route, tmp_path):
    pip = [environment / "bin/python", "-m", "pip", "-q"]
    target = f"git+{source.as_uri()}"
    if route == "wheel":
        subprocess.check_call([*pip, "wheel", "--no-deps", "-w", tmp_path, source])
        target = next(tmp_path.glob("*.whl"))
    # Most modules of the dependencies are never imported here, so compiling them is wasted time.
    subprocess.check_call([*pip, "install", "--no-compile", target])
    package = next(environment.glob("lib/*/site-packages/sklearn_hier"))
    assert (package / "py.typed").exists()
    assert (package / "report/page.html.jinja").exists()

    # A file where each cache folder would go blocks root too, as permissions would not.
    kernel_cache = package / "metrics/_kernels/__pycache__"
    kernel_cache.touch()
    blocked = tmp_path / "blocked"
    blocked.touch()
    variables = {"PATH": os.environ["PATH"], "HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}

    def run(program, *arguments):
        command = [environment / "bin" / program, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    result = run("python", "-c", example)
    assert (result.returncode, result.stderr) == (0, "")
    files = ROOT / "examples/files"
    flags = ["-p", files / "predictions.tsv", "-g", files / "truth.tsv", "-H"]
    assert "0.6708" in run("sklearn-hier", *flags, files / "hierarchy.tsv").stdout
    assert "'icd' extra" in run("sklearn-hier", *flags, "icd10").stderr
    assert not list(package.glob("**/*.nbi"))

    kernel_cache.unlink()
    subprocess.check_call([*pip, "uninstall", "-y", "sklearn-hier"])
