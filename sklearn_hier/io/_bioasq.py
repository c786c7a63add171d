"""BioASQ Task B files: the gold standard and phase A runs."""

from __future__ import annotations

import json
import re
from typing import Any

from sklearn_hier._docstrings import documented
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._text import FilePath, read_text

TARGETS = ("concepts", "documents", "triples")
_PUBMED = re.compile(
    r"(?:(?:https?://)?(?:www\.)?"
    r"(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov(?:/m)?/pubmed|pubmed\.gov)/*(?:\?term=)?"
    r"|pmid:?\s*)([0-9]+)/*(?:[?#].*)?",
    re.I,
)


def pubmed_id(document: str) -> str:
    """The PMID in any spelling of a PubMed address; other text as it is."""
    match = _PUBMED.fullmatch(document)
    return match[1] if match else document


@documented
def read_bioasq(path: FilePath, *, encoding: str = "utf-8") -> dict[str, dict[str, list[Any]]]:
    """Read a BioASQ JSON file.

    Returns
    -------
    dict
        For each of "concepts", "documents" and "triples", a dict from question id to its items in
        order. PubMed addresses become bare PMIDs, and a triple is a tuple (s, p, o). Snippets and
        all other fields are passed over.

    See Also
    --------
    sklearn_hier.mean_average_precision : Scores one target's dicts.

    Examples
    --------
    >>> from sklearn_hier.io import read_bioasq
    >>> list(read_bioasq("examples/files/gold.json"))
    ['concepts', 'documents', 'triples']
    """
    return parse_bioasq(path, read_text(path, encoding))


def _object(pairs: list[tuple[str, Any]]) -> dict[str | None, Any]:
    """A JSON object, with the keys that it repeats under None."""
    result: dict[str | None, Any] = dict(pairs)
    if len(result) < len(pairs):
        keys = [key for key, _ in pairs]
        result[None] = [key for key in ("questions", "id", *TARGETS) if keys.count(key) > 1]
    return result


def parse_bioasq(path: FilePath, text: str) -> dict[str, dict[str, list[Any]]]:
    try:
        top = json.loads(text, strict=False, parse_int=str, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        reason = f"broken JSON at column {error.colno}: {cause}. Is the file cut off?"
        raise FileFormatError(path, error.lineno, reason) from None
    except RecursionError:
        raise FileFormatError(path, 1, "the JSON is nested too deeply to be BioASQ's.") from None
    questions = top.get("questions") if isinstance(top, dict) and not top.get(None) else top
    if not isinstance(questions, list) or not questions:
        raise FileFormatError(path, 1, 'expected one {"questions": [...]}, with some questions.')

    result: dict[str, dict[str, list[Any]]] = {target: {} for target in TARGETS}
    for number, question in enumerate(questions, 1):
        name = question.get("id") if isinstance(question, dict) else None
        if not isinstance(name, str) or not name.strip():
            raise FileFormatError(path, None, f'question {number} has no "id". Give it one.')
        repeated = name.strip() in result["documents"]
        try:
            if repeated:
                raise ValueError("is repeated. Keep one entry for each question.")
            for key in question.get(None, ()):
                raise ValueError(f'has "{key}" twice. Keep one.')
            for target in TARGETS:
                result[target][name.strip()] = _items(question.get(target), target)
        except ValueError as error:
            places = list(re.finditer(rf'"id"\s*:\s*"?{re.escape(name)}\b', text))
            line = text.count("\n", 0, places[-repeated].start()) + 1 if places else None
            raise FileFormatError(path, line, f"question {number}, {name!r}, {error}") from None
    return result


def _items(values: Any, target: str) -> list[Any]:
    if values is None:
        return []
    if not isinstance(values, list):
        raise ValueError(f'has {values!r:.60} as its "{target}", which should be a list.')
    items: list[Any] = []
    for value in values:
        if target == "triples" and isinstance(value, dict) and value.keys() & set("spo"):
            items.append(tuple(str(value.get(key) or "").strip() for key in "spo"))
        elif target != "triples" and isinstance(value, str):
            items.append(pubmed_id(value.strip()) if target == "documents" else value.strip())
        else:
            form = 'objects with "s", "p" and "o"' if target == "triples" else "strings"
            raise ValueError(f'has {value!r:.60} among its "{target}", which should be {form}.')
    return items
