"""SKOS thesauri, in Turtle, N-Triples or RDF/XML."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from sklearn_hier._utils.extras import require
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._text import FilePath
from sklearn_hier.io.taxonomies._hierarchy_errors import hierarchy_errors

_XML = re.compile(r"\s*<[?!\w]")


def _is_rdf_xml(text: str) -> bool:
    return bool(_XML.match(text) and re.search(r"<(\w+:)?RDF\b", text[:20_000]))


def is_rdf(text: str) -> bool:
    start = text[:20_000]
    is_turtle = re.search(
        r"^\s*(@prefix\s|@base\s|PREFIX\s+\S*:|<\S+>\s+<\S+>\s+\S.*[.;]\s*$)", start, re.M
    )
    return bool(is_turtle) or _is_rdf_xml(text)


def read_skos(path: FilePath, text: str, cycles: str, root: Any) -> Hierarchy:
    """A concept is named by its address, bare or in angle brackets, or by its notation."""
    rdflib = require("rdflib", "skos")
    graph, skos = rdflib.Graph(), rdflib.SKOS
    try:
        graph.parse(data=text.lstrip(), format="xml" if _is_rdf_xml(text) else "turtle")
    except MemoryError:
        raise
    except Exception as error:  # its parsers have no common kind of error
        cause = " ".join(str(error).split())[:200]
        raise FileFormatError(
            path, None, f"this RDF cannot be read ({cause}). Is it cut off?"
        ) from None
    pairs = [
        *graph.subject_objects(skos.narrower),
        *(x[::-1] for x in graph.subject_objects(skos.broader)),
    ]
    if not pairs:
        raise FileFormatError(path, None, "this RDF has no skos:broader or skos:narrower links.")
    concepts = map(str, graph.subjects(rdflib.RDF.type, skos.Concept))
    with hierarchy_errors(path):
        edges = [(str(parent), str(child)) for parent, child in pairs]
        hierarchy = Hierarchy(edges, nodes=list(concepts), cycles=cycles, root=root)
    notations = {
        (str(code), str(x))
        for x, code in graph.subject_objects(skos.notation)
        if str(x) in hierarchy
    }
    uses = Counter(code for code, _ in notations)
    spellings = {f"<{name}>": name for name in (*hierarchy, *hierarchy.fused)}
    spellings |= {
        code: name for code, name in notations if uses[code] == 1 and code not in hierarchy
    }
    # The last of a concept's labels is kept: English, or else one without a language.
    labels = sorted(graph.subject_objects(skos.prefLabel), key=lambda pair: _preference(pair[1]))
    titles = {str(concept): str(label) for concept, label in labels}
    every_label = [*labels, *graph.subject_objects(skos.altLabel)]
    synonyms = {(str(concept), str(label)) for concept, label in every_label} - titles.items()
    return hierarchy.with_spellings(spellings).with_titles(titles, synonyms=sorted(synonyms))


def _preference(label: Any) -> tuple[bool, bool, str]:
    language = getattr(label, "language", None) or ""
    return language.partition("-")[0] == "en", not language, language + str(label)
