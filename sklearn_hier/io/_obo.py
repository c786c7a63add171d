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


class Ontology:
    """A file's terms, of which any part can be made a hierarchy."""

    def __init__(self, path: FilePath, text: str) -> None:
        header, *stanzas = _stanzas(path, text)
        self.path, self.part_of = path, set(_PART_OF)
        for stanza in (stanza for stanza in stanzas if stanza.kind == "Typedef"):
            names = {"_".join(x) for tag in ("name", "xref") for x in stanza.tags.get(tag, ())}
            self.part_of.update(stanza.values("id") if names.intersection(_PART_OF) else ())
        self.terms: dict[str, Stanza] = {}
        for stanza in (stanza for stanza in stanzas if stanza.kind == "Term"):
            first = self.terms.setdefault(stanza.tags["id"][0][0], stanza)
            for tag, values in stanza.tags.items() if first is not stanza else ():
                first.tags[tag] += values
        self.own_homes = self._first_words("namespace")
        default = header.values("default-namespace")[:1]
        self.homes = (dict.fromkeys(self.terms, default[0]) if default else {}) | self.own_homes
        self.obsolete = {}
        for term in (x for x, word in self._first_words("is_obsolete").items() if word == "true"):
            heirs = " or ".join(self.terms[term].values("replaced_by"))
            self.obsolete[term] = f"obsolete; replaced by {heirs}" if heirs else "obsolete"

    def _first_words(self, tag: str) -> dict[str, str]:
        return {term: x.tags[tag][0][0] for term, x in self.terms.items() if tag in x.tags}

    def by_namespace(self, cycles: str, namespace: str | None) -> dict[str, Hierarchy]:
        """As CAFA-evaluator has them: unless none has, a term must name its own namespace."""
        homes = self.own_homes or self.homes
        used = sorted({home for term, home in homes.items() if term not in self.obsolete})
        chosen: list[str | None] = [namespace] if namespace else [*used] or [None]
        return {name or "all": self.hierarchy(cycles, None, name, homes) for name in chosen}

    def hierarchy(
        self, cycles: str, root: Any, namespace: str | None, homes: dict[str, str] | None = None
    ) -> Hierarchy:
        """The live terms, joined by is_a and part_of. An alt_id is another spelling of its term."""
        path, terms, homes = self.path, self.terms, homes or self.homes
        retired = self._outside(namespace, homes) | self.obsolete
        live = {term: stanza.tags for term, stanza in terms.items() if term not in retired}
        spellings = {
            x: term
            for term, tags in live.items()
            for x, *_ in tags.get("alt_id", ())
            if x not in live
        }
        links = [(words[0], term) for term, tags in live.items() for words in tags.get("is_a", ())]
        links += [
            (words[1], term)
            for term, tags in live.items()
            for words in tags.get("relationship", ())
            if words[0] == "is_a" or words[0] in self.part_of
        ]
        links = [(spellings.get(parent, parent), term) for parent, term in links]
        if lacking := [parent for parent, _ in links if parent not in terms]:
            text = f"{len(lacking):,} edges are dropped, as their parents have no [Term]"
            note(path, None, f"{text}: {listed(dict.fromkeys(lacking), 3)}.")
        with hierarchy_errors(path, lambda cycle: terms[cycle[0]].line if cycle else 1):
            edges = [edge for edge in links if edge[0] in live]
            hierarchy = Hierarchy(edges, nodes=list(live), cycles=cycles, root=root)
        titles = {term: " ".join(tags["name"][0]) for term, tags in live.items() if "name" in tags}
        hierarchy = hierarchy.with_titles(
            titles, namespaces={x: homes[x] for x in live if x in homes}
        )
        return hierarchy.with_spellings(spellings, retired=retired)

    def _outside(self, namespace: str | None, homes: dict[str, str]) -> dict[str, str]:
        """Why each term of another namespace is no class."""
        if namespace is None:
            return {}
        if namespace not in (known := set(homes.values())):
            reason = f"no term is in the namespace {namespace!r}{suggestion(namespace, known)}."
            raise FileFormatError(
                self.path, None, f"{reason} The file has {listed(sorted(known)) or 'none'}."
            )
        others = (term for term in self.terms if homes.get(term) != namespace)
        return {term: f"in the namespace {homes.get(term, '')!r}" for term in others}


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
        words = _name(value) if tag == "name" else value.partition("!")[0].partition("{")[0].split()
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


def _name(value: str) -> list[str]:
    """The words of free text, without its comment and with its escapes undone."""
    if "!" in value or "\\" in value:
        value = re.sub(r"\\(.)|\s!.*", lambda match: match[1] or "", value)
    return value.split()
