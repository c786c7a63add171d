"""OBO ontologies."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, NamedTuple

from sklearn_hier._labels import listed, suggestion
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._hierarchy_errors import hierarchy_errors
from sklearn_hier.io._text import FilePath, note

_PART_OF = ("part_of", "BFO:0000050", "OBO_REL:part_of")
_WORDS_NEEDED = dict.fromkeys(
    ("id", "is_a", "alt_id", "is_obsolete", "replaced_by", "namespace", "default-namespace"), 1
) | {"relationship": 2, "name": 0, "xref": 0}


class Stanza(NamedTuple):
    kind: str  # "Term", "Typedef", or "" for the file's header
    line: int
    tags: dict[str, list[list[str]]]  # the words of each value

    def values(self, tag: str) -> list[str]:
        return [words[0] for words in self.tags.get(tag, ()) if words]


def read_obo(path: FilePath, text: str, cycles: str, root: Any, namespace: str | None) -> Hierarchy:
    """The live terms, joined by is_a and part_of. An alt_id is another spelling of its term."""
    header, *stanzas = _stanzas(path, text)
    part_of = set(_PART_OF)
    for stanza in (stanza for stanza in stanzas if stanza.kind == "Typedef"):
        names = {"_".join(words) for tag in ("name", "xref") for words in stanza.tags.get(tag, ())}
        part_of.update(stanza.values("id") if names.intersection(_PART_OF) else ())
    terms: dict[str, Stanza] = {}
    for stanza in (stanza for stanza in stanzas if stanza.kind == "Term"):
        first = terms.setdefault(stanza.values("id")[0], stanza)
        for tag, values in stanza.tags.items() if first is not stanza else ():
            first.tags[tag] += values
    retired = _retired(path, terms, namespace, header.values("default-namespace"))
    live = {term: stanza for term, stanza in terms.items() if term not in retired}
    spellings = {x: term for term in live for x in live[term].values("alt_id") if x not in live}
    links = [
        (spellings.get(parent, parent), term)
        for term, stanza in live.items()
        for relation, parent, *_ in [
            *(["is_a", parent] for parent in stanza.values("is_a")),
            *stanza.tags.get("relationship", ()),
        ]
        if relation == "is_a" or relation in part_of
    ]
    if lacking := [parent for parent, _ in links if parent not in terms]:
        text = f"{len(lacking):,} edges are dropped, as their parents have no [Term]"
        note(path, None, f"{text}: {listed(dict.fromkeys(lacking), 3)}.")
    with hierarchy_errors(path, lambda cycle: terms[cycle[0]].line if cycle else 1):
        edges = [edge for edge in links if edge[0] in live]
        hierarchy = Hierarchy(edges, nodes=list(live), cycles=cycles, root=root)
    return hierarchy.with_spellings(spellings, retired=retired)


def _retired(
    path: FilePath, terms: dict[str, Stanza], namespace: str | None, default: list[str]
) -> dict[str, str]:
    """Why each term that is no class is none."""
    homes = {term: [*stanza.values("namespace"), *default, ""][0] for term, stanza in terms.items()}
    retired = {}
    if namespace is not None:
        if namespace not in (known := set(filter(None, homes.values()))):
            reason = f"no term is in the namespace {namespace!r}{suggestion(namespace, known)}."
            raise FileFormatError(
                path, None, f"{reason} The file has {listed(sorted(known)) or 'none'}."
            )
        retired = {
            x: f"in the namespace {home!r}" for x, home in homes.items() if home != namespace
        }
    for term, stanza in terms.items():
        if "true" in stanza.values("is_obsolete"):
            heirs = " or ".join(stanza.values("replaced_by"))
            retired[term] = f"obsolete; replaced by {heirs}" if heirs else "obsolete"
    return retired


def _stanzas(path: FilePath, text: str) -> list[Stanza]:
    """The tags that shape the graph. An edge that holds only under a condition is left out."""
    stanzas = [Stanza("", 1, defaultdict(list))]
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("[") and "]" in line:
            stanzas.append(Stanza(line[1 : line.index("]")], number, defaultdict(list)))
            continue
        tag, colon, value = line.partition(":")
        tag, is_term = tag.rstrip(), stanzas[-1].kind == "Term"
        if (colon and tag not in _WORDS_NEEDED) or not line or line[0] == "!":
            continue
        words = value.partition("!")[0].partition("{")[0].split()
        if not colon or len(words) < _WORDS_NEEDED[tag]:
            if is_term:
                reason = f"expected 'tag: value', but found {line!r:.60}. Is the file cut off?"
                raise FileFormatError(path, number, reason)
        elif is_term and tag == "id" and "id" in stanzas[-1].tags:
            raise FileFormatError(path, number, "a second id; put [Term] above it.")
        elif "{" not in value or not re.search(r"[{,]\s*gci_\w+\s*=", value):
            stanzas[-1].tags[tag].append(words)
    for stanza in (x for x in stanzas if x.kind == "Term" and "id" not in x.tags):
        raise FileFormatError(path, stanza.line, "this [Term] has no id. Is the file cut off?")
    return stanzas
