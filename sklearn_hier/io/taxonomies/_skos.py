"""SKOS thesauri, in Turtle, N-Triples, RDF/XML or JSON-LD.

A concept is named by its address, bare or in angle brackets, or by its notation. A relative address
stays as it is written, wherever the file lies. Nothing is ever fetched from an address.
"""

from __future__ import annotations

import json
import re
import warnings
from collections import Counter
from typing import Any

from sklearn_hier._utils.extras import require
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._text import FilePath
from sklearn_hier.io.taxonomies._obsolete import Links, Obsolete
from sklearn_hier.io.taxonomies._taxonomy import hierarchy_errors

_XML = re.compile(r"\s*<[?!\w]")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_SKOS = "www.w3.org/2004/02/skos/core#"
# rdflib would resolve relative addresses against the working folder. This base is cut off again.
_BASE = "http://relative.invalid/"


def _syntax(text: str) -> str | None:
    """As rdflib calls it. None if the text is no RDF."""
    start = text[:20_000]
    if _JSON.match(text):
        is_skos = '"@' in text and _SKOS in text.replace("\\/", "/")
        return "json-ld" if is_skos and _is_self_contained(text) else None
    if _XML.match(text) and re.search(r"<(\w+:)?RDF\b", start):
        return "xml"
    turtle = r"^\s*(@prefix\s|@base\s|PREFIX\s+\S*:|<\S+>\s+<\S+>\s+\S.*[.;]\s*$)"
    return "turtle" if re.search(turtle, start, re.M) else None


def _is_self_contained(text: str) -> bool:
    """Whether JSON-LD has all its contexts in it. rdflib would download any other."""
    contexts: list[Any] = []

    def collect(pairs: list[tuple[str, Any]]) -> None:
        contexts.extend(value for key, value in pairs if key in ("@context", "@import"))

    try:
        json.loads(text, object_pairs_hook=collect)  # Each object becomes None.
    except (ValueError, RecursionError):
        return False
    return all(x is None or (isinstance(x, list) and x.count(None) == len(x)) for x in contexts)


def is_rdf(text: str) -> bool:
    return _syntax(text) is not None


def read_skos(path: FilePath, text: str, cycles: str, root: Any) -> Hierarchy:
    rdflib, syntax = require("rdflib", "skos"), _syntax(text)
    graph, skos, terms = _graph(path, text, syntax), rdflib.SKOS, rdflib.DCTERMS

    def links(relation: Any, inverse: Any) -> Links:
        pairs = [*(x[::-1] for x in graph.subject_objects(inverse))]
        pairs += graph.subject_objects(relation)
        return [(_name(first), _name(second)) for first, second in pairs]

    parents = links(skos.broader, skos.narrower)
    if not parents:
        raise FileFormatError(path, None, "this RDF has no skos:broader or skos:narrower links.")
    flags = graph.subject_objects(rdflib.OWL.deprecated)
    obsolete = Obsolete(
        [_name(concept) for concept, flag in flags if flag.lower() in ("true", "1")],
        replaced_by=sorted(links(terms.isReplacedBy, terms.replaces)),
    )
    concepts = map(_name, graph.subjects(rdflib.RDF.type, skos.Concept))
    with hierarchy_errors(path):
        edges = [(parent, child) for child, parent in obsolete.bypassed(parents)]
        live = [concept for concept in concepts if concept not in obsolete.reasons]
        hierarchy = Hierarchy(edges, nodes=live, cycles=cycles, root=root, check_direction=False)

    names = [*hierarchy, *hierarchy.fused, *obsolete.reasons]
    others = {(name, f"<{name}>") for name in names}
    others |= {(_name(x), str(code)) for x, code in graph.subject_objects(skos.notation)}
    if syntax == "json-ld":  # Its ids are often written short, and are copied so.
        for prefix, start in graph.namespaces():
            others |= {(x, x.replace(start, f"{prefix}:", 1)) for x in names if x.startswith(start)}
    others_of_live = sorted(pair for pair in others if pair[0] in hierarchy)
    uses = Counter(other for _, other in others_of_live)
    spellings = {x: name for name, x in others_of_live if uses[x] == 1 and x not in hierarchy}
    hierarchy = hierarchy.with_spellings(spellings, retired=obsolete.reasons)
    hierarchy = obsolete.as_spellings(hierarchy, sorted(others))

    # The last of a concept's labels is kept: English, or else one without a language.
    labels = sorted(graph.subject_objects(skos.prefLabel), key=lambda pair: _preference(pair[1]))
    titles = {_name(concept): str(label) for concept, label in labels}
    every_label = [*labels, *graph.subject_objects(skos.altLabel)]
    synonyms = {(_name(concept), str(label)) for concept, label in every_label} - titles.items()
    return hierarchy.with_titles(titles, synonyms=sorted(synonyms))


def _graph(path: FilePath, text: str, syntax: str | None) -> Any:
    """All the file's statements, also those that JSON-LD puts into named graphs."""
    rdflib = require("rdflib", "skos")
    graph = rdflib.Graph(bind_namespaces="none")
    try:
        with warnings.catch_warnings():  # rdflib's JSON-LD parser uses its own deprecated classes.
            warnings.simplefilter("ignore", DeprecationWarning)
            graph.parse(data=text.lstrip(), format=syntax, publicID=_BASE)
    except MemoryError:
        raise
    except Exception as error:  # its parsers have no common kind of error
        cause = " ".join(str(error).split())[:200]
        raise FileFormatError(
            path, None, f"this RDF cannot be read ({cause}). Is it cut off?"
        ) from None
    if syntax == "json-ld":
        graph += [triple for triple, _ in graph.store.triples((None, None, None))]
    for relation in (rdflib.SKOS.broader, rdflib.SKOS.narrower):
        texts = {str(x) for x in graph.objects(None, relation) if isinstance(x, rdflib.Literal)}
        if texts and (strays := texts - set(map(_name, graph.subjects()))):
            reason = f"a link leads to the text {min(strays)!r}, which is no concept's address."
            raise FileFormatError(path, None, reason)
    return graph


def _name(node: Any) -> str:
    return str(node).removeprefix(_BASE)


def _preference(label: Any) -> tuple[bool, bool, str]:
    language = getattr(label, "language", None) or ""
    return language.partition("-")[0] == "en", not language, language + str(label)
