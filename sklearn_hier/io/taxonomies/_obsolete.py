"""Classes that an ontology or a thesaurus has withdrawn.

Such a term is no class, or it would stand beside the root and change every score. If it has one
replacement it is another spelling of that, and otherwise a message says what became of it.
"""

from __future__ import annotations

from collections.abc import Iterable

from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._outsiders import with_replacements

#: Terms, each with a parent, a replacement or another name.
Links = list[tuple[str, str]]


class Obsolete:
    def __init__(self, terms: list[str], replaced_by: Links, consider: Links | None = None) -> None:
        self._heirs, to_consider = _grouped(replaced_by), _grouped(consider or [])
        #: What a message says of each term.
        self.reasons = dict.fromkeys(terms, "obsolete")
        for words, named in (("replaced by", self._heirs), ("consider", to_consider)):
            for term in self.reasons.keys() & named.keys():
                self.reasons[term] += f"; {words} {' or '.join(named[term])}"

    def _last_heir(self, term: str) -> str:
        """A replacement may be obsolete in its turn."""
        seen = set()
        while term in self.reasons and len(self._heirs.get(term, ())) == 1 and term not in seen:
            seen.add(term)
            (term,) = self._heirs[term]
        return term

    def bypassed(self, parents: Links) -> Links:
        """The links of the live terms. A parent that is obsolete gives way to its replacement, or
        else to its own parents, so that what was under it is not cut loose."""
        parents_of = _grouped(link for link in parents if link[0] in self.reasons)
        links = []
        for term, stated in parents:
            waiting = [] if term in self.reasons else [stated]
            for parent in waiting:  # The list grows as the loop climbs.
                heir = self._last_heir(parent)
                if parent not in self.reasons or (heir not in self.reasons and heir != term):
                    links.append((term, heir))
                else:
                    waiting += [up for up in parents_of.get(parent, ()) if up not in waiting]
        return links

    def as_spellings(self, hierarchy: Hierarchy, other_names: Links) -> Hierarchy:
        """The hierarchy in which each replaced term, by any of its names, stands for its heir."""
        names = [(term, term) for term in self.reasons]
        names += [link for link in other_names if link[0] in self.reasons]
        heirs_by_name = _grouped((name, self._last_heir(term)) for term, name in names)
        heirs = {
            name: heir
            for name, (heir, *others) in heirs_by_name.items()
            if not others and heir in hierarchy and name not in hierarchy
        }
        return with_replacements(hierarchy, heirs)


def _grouped(links: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, value in dict.fromkeys(links):
        groups.setdefault(key, []).append(value)
    return groups
