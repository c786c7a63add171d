"""OBO ontologies."""

from __future__ import annotations

import io
import re

from sklearn_hier._extras import require
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._hierarchy_errors import hierarchy_errors
from sklearn_hier.io._text import FilePath

_WORDS_OF_TAG = {
    "id": 1,
    "is_a": 1,
    "alt_id": 1,
    "is_obsolete": 1,
    "replaced_by": 1,
    "relationship": 2,
}


def read_obo(path: FilePath, text: str, cycles: str, root: str | None) -> Hierarchy:
    """The live terms, joined by is_a and part_of. An alt_id is another spelling of its term."""
    cleaned, first_line = _structure_only(path, text)
    graph = require("obonet", "obo").read_obo(io.StringIO(cleaned), ignore_obsolete=False)
    obsolete = {term for term, flag in graph.nodes(data="is_obsolete") if flag == "true"}
    edges = [
        (parent, child)
        for child, parent, relation in graph.edges(keys=True)
        if relation in ("is_a", "part_of") and parent not in obsolete and child not in obsolete
    ]
    if not re.search(r"^import:", text, re.M):
        for parent, child in edges:
            if parent not in first_line:
                reason = f"{child}'s parent {parent} has no [Term]. Is the file cut off?"
                raise FileFormatError(path, first_line[child], reason)
    terms = [term for term in first_line if term not in obsolete]
    with hierarchy_errors(path, lambda cycle: first_line[cycle[0]] if cycle else 1):
        hierarchy = Hierarchy(edges, nodes=terms, cycles=cycles, root=root)
    live = set(terms).union(*edges)
    spellings = {
        alias: term
        for term in terms
        for alias in graph.nodes[term].get("alt_id", ())
        if alias not in live
    }
    heirs = {term: " or ".join(graph.nodes[term].get("replaced_by", ())) for term in obsolete}
    retired = {term: f"obsolete; replaced by {x}" if x else "obsolete" for term, x in heirs.items()}
    return hierarchy.with_spellings(spellings, retired=retired)


def _structure_only(path: FilePath, text: str) -> tuple[str, dict[str, int]]:
    """The tags that shape the graph, laid out as obonet needs them; and each term's line."""
    lines = ["ontology: terms"]
    first_line: dict[str, int] = {}
    in_term, nameless = False, None
    for number, line in enumerate([*map(str.strip, text.split("\n")), "[End]"], 1):
        if line.startswith("[") and "]" in line:
            if nameless:
                raise FileFormatError(path, nameless, "this [Term] has no id. Is the file cut off?")
            in_term = line.startswith("[Term]")
            if in_term:
                lines += ["", "[Term]"]
                nameless = number
        elif in_term and line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            words, count = re.split(r"[!{]", value)[0].split(), _WORDS_OF_TAG.get(tag.strip(), 0)
            if not colon or len(words) < count:
                reason = f"expected 'tag: value', but found {line!r:.60}. Is the file cut off?"
                raise FileFormatError(path, number, reason)
            if tag.strip() == "id":
                if not nameless:
                    raise FileFormatError(path, number, "a second id; put [Term] above it.")
                first_line[words[0]], nameless = number, None
            if count:
                lines.append(f"{tag.strip()}: {' '.join(words[:count])}")
    return "\n".join(lines), first_line
