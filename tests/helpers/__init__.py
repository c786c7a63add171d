"""What several test files share. The fixtures are in tests/conftest.py."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
FILES = ROOT / "examples/files"
