"""BioASQ Task B files: the gold standard and phase A runs."""

from __future__ import annotations

import re
from functools import partial
from typing import Any, NamedTuple

from sklearn_hier._docstrings import documented
from sklearn_hier.io._records import Records, grouped
from sklearn_hier.io._source import FilePath, Source, read_text
from sklearn_hier.io.tables._json import parse_json
from sklearn_hier.io.tables._table import FileTable, Fixed, entries_of, factorized, table_of

TARGETS = ("concepts", "documents", "triples")
PUBMED = (
    r"(?:(?:https?://)?(?:www\.)?"
    r"(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov(?:/m)?/pubmed|pubmed\.gov)/*(?:\?term=)?"
    r"|pmid:?\s*)([0-9]+)/*(?:[?#].*)?"
)


class Snippet(NamedTuple):
    document: str
    begin: str  # the sections in which it begins and ends
    end: str
    first: int
    last: int


def _pubmed_id(document: str) -> str:
    """The PMID in any spelling of a PubMed address; other text as it is."""
    match = re.fullmatch(PUBMED, document, re.I)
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
    source, text = Source(path), read_text(path, encoding)
    values, lines = parse_json(source, text)
    if len(values) > 1:
        raise source.error(lines[1], "a second JSON value starts here. Keep one list of questions.")
    answers = _answers(source, text, values[0])
    documents = {name: list(map(_pubmed_id, row)) for name, row in answers["documents"].items()}
    return answers | {"documents": documents}


def is_bioasq(source: Source, values: list[Any]) -> bool:
    """Whether a JSON file's values are questions with their ranked items."""
    if not source.ranked or len(values) > 1:
        return False
    (top,) = values
    if isinstance(top, list) and top and isinstance(top[0], dict):
        has_questions = "documents" in top[0]
    else:
        has_questions = isinstance(top, dict) and "questions" in top
    return has_questions or source.container == "bioasq"


def bioasq_table(source: Source, text: str, top: Any) -> FileTable:
    """The table of documents, with a table for each target among its extras."""
    tables = {}
    for target, answers in _answers(source, text, top).items():
        lists = [[x if isinstance(x, str) else repr(x) for x in row] for row in answers.values()]
        tables[target] = table_of(
            source, [list(answers), lists], fixed=Fixed("bioasq", (1,)), options=frozenset()
        )
    tables["documents"].extras |= {
        "targets": dict(tables),
        "snippets": partial(_snippets, source, top),
        "with_snippets": [x["id"].strip() for x in _questions(top) if x.get("snippets")],
    }
    return tables["documents"]


def bioasq_records(table: FileTable) -> Records:
    """The records of one target."""
    return grouped(table, factorized(table.columns[0]), entries_of(table, [1]), None, "bioasq")


def _questions(top: Any) -> Any:
    return top.get("questions") if isinstance(top, dict) else top


def _answers(source: Source, text: str, top: Any) -> dict[str, dict[str, list[Any]]]:
    questions = _questions(top)
    if not isinstance(questions, list) or not questions:
        raise source.error(1, 'expected one {"questions": [...]}, with some questions.')
    result: dict[str, dict[str, list[Any]]] = {target: {} for target in TARGETS}
    for number, question in enumerate(questions, 1):
        name = question.get("id") if isinstance(question, dict) else None
        if not isinstance(name, str) or not name.strip():
            raise source.error(None, f'question {number} has no "id". Give it one.')
        repeated = name.strip() in result["documents"]
        try:
            for target in TARGETS:
                items = _items(question.get(target), target)
                if result[target].setdefault(name.strip(), items) != items:
                    raise ValueError(f"is repeated with other {target}. Keep one entry for it.")
        except ValueError as error:
            places = list(re.finditer(rf'"id"\s*:\s*"?{re.escape(name)}\b', text))
            line = None
            if places:
                place = places[-1] if repeated else places[0]
                line = text.count("\n", 0, place.start()) + 1
            raise source.error(line, f"question {number}, {name!r}, {error}") from None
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
            items.append(value.strip())
        else:
            form = 'objects with "s", "p" and "o"' if target == "triples" else "strings"
            raise ValueError(f'has {value!r:.60} among its "{target}", which should be {form}.')
    return items


def _snippets(source: Source, top: Any) -> dict[str, list[Snippet]]:
    """Each question's snippets. They are read only if they are to be scored."""
    result: dict[str, list[Snippet]] = {}
    for question in _questions(top):
        name = question["id"].strip()
        try:
            snippets = list(map(_snippet, question.get("snippets") or ()))
        except (KeyError, TypeError, ValueError, AttributeError):
            raise source.error(
                None,
                f"question {name!r} has a snippet that cannot be read. Each needs its document, "
                "beginSection, endSection, offsetInBeginSection and offsetInEndSection.",
            ) from None
        if result.setdefault(name, snippets) != snippets:
            raise source.error(None, f"question {name!r} is repeated with other snippets.")
    return result


def _snippet(fields: Any) -> Snippet:
    return Snippet(
        fields["document"].strip(),
        _section(fields["beginSection"]),
        _section(fields["endSection"]),
        int(fields["offsetInBeginSection"]),
        int(fields["offsetInEndSection"]),
    )


def _section(value: Any) -> str:
    (name,) = value if isinstance(value, list) else [value]  # as many real runs have it
    return name.split(".", 1)[-1]
