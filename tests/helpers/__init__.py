"""What several test files share. The fixtures are in tests/conftest.py."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
FILES = ROOT / "examples/files"


def blocks(page):
    """The language and the text of each example on a page of the manual."""
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
