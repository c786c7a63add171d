"""The words of ARFF, as Weka reads and writes them."""

from __future__ import annotations

import re

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
WORD = r"""[^\x00-\x20,%'"{}]+"""
_TOKEN = re.compile(rf"""%.*|{QUOTED}|[{{}}]|{WORD}|['"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "a": "\a", "v": "\v"}
_WRITTEN = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", **{char: "\\" + char for char in "\\'\"%"}}
)


def tokens(line: str) -> list[str]:
    """A line's tokens, still quoted. Commas and white space only separate; % starts a comment."""
    found = _TOKEN.findall(line)
    if "'" in found or '"' in found:
        raise ValueError(
            "a quote is never closed. Is the file cut off? Write 'Crohn\\'s' for Crohn's."
        )
    return found[:-1] if found and found[-1].startswith("%") else found


def unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code, 8)) if code and code[0] in "01234567" else _ESCAPES.get(code, code)

    return re.sub(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?|.?)", character, text)


def unquote(token: str) -> str:
    return unescape(token[1:-1]) if token.startswith(("'", '"')) else token


def quote(text: str) -> str:
    """Text as one token that cannot be mistaken for a missing value or a keyword."""
    if re.fullmatch(r"""[^\s\x00-\x20,%'"{}\\?@][^\s\x00-\x20,%'"{}\\]*""", text):
        return text
    return f"'{text.translate(_WRITTEN)}'"
