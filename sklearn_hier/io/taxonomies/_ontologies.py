"""Ontologies and thesauri, whose classes have titles and synonyms, and can be withdrawn.

OBO and SKOS each have a part. The last part has what both do with obsolete terms. Their edges say
which end is the parent, so neither is checked for being upside down.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from sklearn_hier._labels import listed, suggestion
from sklearn_hier._utils.extras import require
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._other_forms import with_replacements
from sklearn_hier.io._source import FilePath, note
from sklearn_hier.io.tables._table import check_polars_works
from sklearn_hier.io.taxonomies._taxonomy import hierarchy_errors

# --------------------------------------------------------------------------------------------------
# OBO ontologies.
#
# A term's parents are what `is_a` and the chosen relations name, and what its logical definition
# implies. Terms are never renamed: an `alt_id`, or an obsolete term with one replacement, becomes
# another spelling. CAFA's suite takes less from a file, since it must match that field's evaluator.
# --------------------------------------------------------------------------------------------------


_PART_OF = ("part_of", "BFO:0000050", "OBO_REL:part_of")
_USUAL_RELATIONS = ("is_a", "part_of")
_OF_TEXT = ("relationship", "name", "synonym", "exact_synonym")
_OF_A_WORD = (
    "id",
    "is_a",
    "alt_id",
    "is_obsolete",
    "replaced_by",
    "consider",
    "intersection_of",
    "union_of",
    "namespace",
    "default-namespace",
)
_TAG, _KIND, _WORD = map(pl.col, ("tag", "kind", "word"))
_A_WORD = r"(?:\\.|[^\s!{\\])+"  # up to white space, a comment or qualifiers
_TWO_WORDS = rf"^\s*{_A_WORD}\s+({_A_WORD})"


def _unescaped(text: pl.Expr) -> pl.Expr:
    """A backslash makes the next character a plain one, but \\W, \\n and \\t are spaces."""
    text = text.str.replace_all(r"\\", "\0", literal=True).str.replace_all(r"\\[Wnt]", " ")
    return text.str.replace_all("\\", "", literal=True).str.replace_all("\0", "\\", literal=True)


# A value ends at a comment, or at modifiers such as {source="x"}, whose quotes may hold anything.
_AFTER_THE_VALUE = r"""\s(!.*|\{\s*[^\s=}]+\s*=("(\\.|[^"\\])*"|[^"}])*\}\s*(!.*)?)$"""
_TEXT = _unescaped(pl.col("value").str.replace(_AFTER_THE_VALUE, "")).str.strip_chars()
_SECOND = _unescaped(pl.col("value").str.extract(_TWO_WORDS))
_IN_QUOTES = r'^\s*"((?:\\.|[^"\\])*)"'
_QUOTED = _unescaped(pl.col("value").str.extract(_IN_QUOTES))
_IS_EXACT_SYNONYM = (_TAG == "exact_synonym") | (
    (_TAG == "synonym") & pl.col("value").str.contains(rf"{_IN_QUOTES}\s*EXACT\b")
)


class Ontology:
    """A file's terms, of which any part can be made a hierarchy."""

    def __init__(self, path: FilePath, text: str, relations: Sequence[str] | None = None) -> None:
        check_polars_works()
        self.path = path
        tags = _tags(path, text)
        edge_words = _words_for(path, tags, relations)
        default = tags.filter(_KIND.is_null(), _TAG == "default-namespace")["word"].first()
        tags = tags.filter(_KIND == "Term")

        def pairs(chosen: pl.Expr, value: Any = "word") -> list[tuple[str, Any]]:
            return list(zip(*(x.to_list() for x in tags.filter(chosen).select("id", value))))

        def firsts(tag: str, value: Any = "word") -> dict[str, Any]:
            return dict(reversed(pairs(_TAG.eq(tag), value)))

        self.lines, self.titles = firsts("id", "line"), firsts("name", _TEXT)
        self.own_namespaces = firsts("namespace")
        self.namespaces = dict.fromkeys(self.lines, str(default)) if default else {}
        self.namespaces |= self.own_namespaces
        self.alt_ids = pairs(_TAG == "alt_id")
        self.synonyms = pairs(_IS_EXACT_SYNONYM, _QUOTED)
        self.parents = pairs(_TAG == "is_a") if "is_a" in edge_words else []
        self.parents += pairs((_TAG == "relationship") & _WORD.is_in(edge_words), _SECOND)
        is_part = _TAG == "intersection_of"
        self.implied_parents = pairs(is_part & _WORD.is_in(edge_words), _SECOND)
        if "is_a" in edge_words:
            self.implied_parents += pairs(is_part & _SECOND.is_null())
            self.implied_parents += [(x, union) for union, x in pairs(_TAG == "union_of")]
        self.obsolete = Obsolete(
            [term for term, _ in pairs((_TAG == "is_obsolete") & (_WORD == "true"))],
            replaced_by=pairs(_TAG == "replaced_by"),
            consider=pairs(_TAG == "consider"),
        )

    def hierarchy(self, cycles: str, root: Any, namespace: str | None) -> Hierarchy:
        stated = self.obsolete.bypassed(self.parents)
        parents = _with_implied(stated, self.obsolete.bypassed(self.implied_parents))
        hierarchy = self._of_live_terms(parents, cycles, root, namespace, self.namespaces)
        hierarchy = self.obsolete.as_spellings(hierarchy, self.alt_ids)
        return hierarchy.with_titles({}, synonyms=self.synonyms)

    def by_namespace(self, cycles: str, namespace: str | None) -> dict[str, Hierarchy]:
        """As CAFA-evaluator has them: unless none has, a term must name its own namespace."""
        namespaces, obsolete = self.own_namespaces or self.namespaces, self.obsolete.reasons
        used = sorted({name for term, name in namespaces.items() if term not in obsolete})
        chosen: Sequence[str | None] = [namespace] if namespace else used
        return {
            name or "all": self._of_live_terms(self.parents, cycles, None, name, namespaces)
            for name in chosen or [None]
        }

    def _of_live_terms(
        self,
        parents: Links,
        cycles: str,
        root: Any,
        namespace: str | None,
        namespaces: dict[str, str],
    ) -> Hierarchy:
        """An alt_id is another spelling of its term."""
        path = self.path
        retired = self._outside(namespace, namespaces) | self.obsolete.reasons
        live = self.lines.keys() - retired.keys()
        claims = {(x, term) for term, x in self.alt_ids if term in live and x not in live}
        n_claims = Counter(alt_id for alt_id, _ in claims)
        spellings = {alt_id: term for alt_id, term in claims if n_claims[alt_id] == 1}
        retired |= {x: "an alt_id of several terms" for x, count in n_claims.items() if count > 1}
        links = [(spellings.get(x, x), term) for term, x in parents if term in live]
        if lacking := [parent for parent, _ in links if parent not in self.lines]:
            text = f"{len(lacking):,} edges are dropped, as their parents have no [Term]"
            note(path, None, f"{text}: {listed(dict.fromkeys(lacking), 3)}.")
        with hierarchy_errors(path, lambda cycle: self.lines[cycle[0]] if cycle else 1):
            edges = [edge for edge in links if edge[0] in live]
            hierarchy = Hierarchy(
                edges, nodes=list(live), cycles=cycles, root=root, check_direction=False
            )
        hierarchy = hierarchy.with_titles(self.titles, namespaces=namespaces)
        return hierarchy.with_spellings(spellings, retired=retired)

    def _outside(self, namespace: str | None, namespaces: dict[str, str]) -> dict[str, str]:
        """Why each term of another namespace is no class."""
        if namespace is None:
            return {}
        if namespace not in (known := set(namespaces.values())):
            reason = f"no term is in the namespace {namespace!r}{suggestion(namespace, known)}."
            raise FileFormatError(
                self.path, None, f"{reason} The file has {listed(sorted(known)) or 'none'}."
            )
        others = (term for term in self.lines if namespaces.get(term) != namespace)
        return {term: f"in the namespace {namespaces.get(term, '')!r}" for term in others}


def _with_implied(stated: Links, implied: Links) -> Links:
    """Most files also state a way up to what a definition implies. A short cut beside that way
    would change depths and distances, so only the links that say something new are added."""
    parents_of: dict[str, list[str]] = {}
    for term, parent in stated:
        parents_of.setdefault(term, []).append(parent)
    links = list(stated)
    for term, parent in implied:
        above, last = {term}, {term}
        while last and parent not in above:
            last = {up for below in last for up in parents_of.get(below, ())} - above
            above |= last
        if parent not in above:
            parents_of.setdefault(term, []).append(parent)
            links.append((term, parent))
    return links


def _words_for(path: FilePath, tags: pl.DataFrame, relations: Sequence[str] | None) -> list[str]:
    """The words with which terms state these relations: their names, and the ids declared."""
    name = _TEXT.str.replace_all(r"\s+", "_")
    declared = tags.filter(_KIND == "Typedef", _TAG.is_in(["name", "xref"])).select("id", name)
    in_use = {"is_a", *tags.filter(_TAG == "relationship")["word"].unique()}
    words: list[str] = []
    for relation in _USUAL_RELATIONS if relations is None else relations:
        names = _PART_OF if relation in _PART_OF else (relation.replace(" ", "_"),)
        own = [*names, *declared.filter(pl.col("value").is_in(names))["id"].drop_nulls()]
        if relation not in _USUAL_RELATIONS and in_use.isdisjoint(own):
            reason = f"no term has the relation {relation!r}{suggestion(relation, in_use)}."
            raise FileFormatError(path, None, f"{reason} The file has {listed(sorted(in_use))}.")
        words += own
    return words


def _tags(path: FilePath, text: str) -> pl.DataFrame:
    """A row for each tag that is needed: its stanza's first line, kind and id, and its value, whole
    and as a word. An edge that holds only under a condition is left out."""
    row, value = pl.col("row"), pl.col("value")
    opens = row.str.starts_with("[") & row.str.contains("]", literal=True)
    parts = row.str.splitn(":", 2).struct
    rows = (
        pl.Series("row", [text])
        .str.split("\n")
        .explode()
        .str.strip_chars()
        .to_frame()
        .lazy()
        .with_row_index("number", 1)
        .with_columns(
            opens=opens,
            line=pl.when(opens).then("number").forward_fill(),
            kind=pl.when(opens).then(row.str.extract(r"^\[([^\]]*)")).forward_fill(),
            tag=parts[0].str.strip_chars_end(),
            value=parts[1],
        )
        .filter(row != "", ~row.str.starts_with("!"))
        .filter(value.is_null() | _TAG.is_in([*_OF_A_WORD, *_OF_TEXT]) | (_KIND != "Term"))
        .with_columns(word=_unescaped(value.str.extract(rf"^\s*({_A_WORD})")))
        .collect()
    )
    lacks_word = _TAG.is_in(_OF_A_WORD) & _WORD.is_null()
    lacks_second = (_TAG == "relationship") & ~value.str.contains(_TWO_WORDS)
    broken = ~pl.col("opens") & (value.is_null() | lacks_word | lacks_second)
    broken_rows = rows.filter(_KIND == "Term").filter(broken)
    if len(broken_rows):
        found = broken_rows["row"][0]
        reason = f"expected 'tag: value', but found {found!r:.60}. Is the file cut off?"
        raise FileFormatError(path, broken_rows["number"][0], reason)
    ids = rows.filter(_TAG == "id").select("number", "kind", "line", id="word")
    second_ids = ids.filter(_KIND == "Term", ~pl.col("line").is_first_distinct())
    if len(second_ids):
        raise FileFormatError(path, second_ids["number"][0], "a second id; put [Term] above it.")
    rows = rows.join(ids.select("line", "id").unique("line"), "line", "left", maintain_order="left")
    without_id = rows.filter(_KIND == "Term", pl.col("id").is_null())
    if len(without_id):
        reason = "this [Term] has no id. Is the file cut off?"
        raise FileFormatError(path, without_id["line"][0], reason)
    return rows.filter(~broken, ~value.str.contains(r"\{(.*,)?\s*gci_\w+\s*="))


# --------------------------------------------------------------------------------------------------
# SKOS thesauri, in Turtle, N-Triples, RDF/XML or JSON-LD.
#
# A concept is named by its address, bare or in angle brackets, or by its notation. A relative
# address stays as it is written, wherever the file lies. Nothing is ever fetched from an address.
# --------------------------------------------------------------------------------------------------


# rdflib would resolve relative addresses against the working folder. This base is cut off again.
_BASE = "http://relative.invalid/"


def read_skos(path: FilePath, text: str, syntax: str | None, cycles: str, root: Any) -> Hierarchy:
    rdflib = require("rdflib", "skos")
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


# --------------------------------------------------------------------------------------------------
# Classes that an ontology or a thesaurus has withdrawn.
#
# Such a term is no class, or it would stand beside the root and change every score. If it has one
# replacement it is another spelling of that, and otherwise a message says what became of it.
# --------------------------------------------------------------------------------------------------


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
