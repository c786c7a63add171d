"""OBO ontologies."""

from __future__ import annotations

from collections import Counter
from typing import Any

import polars as pl

from sklearn_hier._labels import listed, suggestion
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._forks import check_polars_works
from sklearn_hier.io._text import FilePath, note
from sklearn_hier.io.taxonomies._hierarchy_errors import hierarchy_errors

_PART_OF = ("part_of", "BFO:0000050", "OBO_REL:part_of")
_OF_A_WORD = (
    "id",
    "is_a",
    "alt_id",
    "is_obsolete",
    "replaced_by",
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


_TEXT = _unescaped(pl.col("value").str.replace(r"\s!.*", "")).str.strip_chars()
_SECOND = _unescaped(pl.col("value").str.extract(_TWO_WORDS))


class Ontology:
    """A file's terms, of which any part can be made a hierarchy."""

    def __init__(self, path: FilePath, text: str) -> None:
        check_polars_works()
        self.path = path
        tags = _tags(path, text)
        relations = _relations_to_parents(tags)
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
        self.parents = pairs(_TAG == "is_a")
        self.parents += pairs((_TAG == "relationship") & _WORD.is_in(relations), _SECOND)
        heirs: dict[str, list[str]] = {}
        for term, heir in pairs(_TAG == "replaced_by"):
            heirs.setdefault(term, []).append(heir)
        self.obsolete: dict[str, str] = {}  # with what a message says of each
        for term, _ in pairs((_TAG == "is_obsolete") & (_WORD == "true")):
            self.obsolete[term] = "obsolete"
            if term in heirs:
                self.obsolete[term] += f"; replaced by {' or '.join(heirs[term])}"

    def by_namespace(self, cycles: str, namespace: str | None) -> dict[str, Hierarchy]:
        """As CAFA-evaluator has them: unless none has, a term must name its own namespace."""
        namespaces = self.own_namespaces or self.namespaces
        used = sorted({name for term, name in namespaces.items() if term not in self.obsolete})
        chosen = [namespace] if namespace else used
        if not chosen:
            return {"all": self.hierarchy(cycles, None, None, namespaces)}
        return {name: self.hierarchy(cycles, None, name, namespaces) for name in chosen}

    def hierarchy(
        self,
        cycles: str,
        root: Any,
        namespace: str | None,
        namespaces: dict[str, str] | None = None,
    ) -> Hierarchy:
        """The live terms, joined by is_a and part_of. An alt_id is another spelling of its term."""
        path, namespaces = self.path, namespaces or self.namespaces
        retired = self._outside(namespace, namespaces) | self.obsolete
        live = self.lines.keys() - retired.keys()
        claims = {(x, term) for term, x in self.alt_ids if term in live and x not in live}
        n_claims = Counter(alt_id for alt_id, _ in claims)
        spellings = {alt_id: term for alt_id, term in claims if n_claims[alt_id] == 1}
        retired |= {x: "an alt_id of several terms" for x, count in n_claims.items() if count > 1}
        links = [(spellings.get(x, x), term) for term, x in self.parents if term in live]
        if lacking := [parent for parent, _ in links if parent not in self.lines]:
            text = f"{len(lacking):,} edges are dropped, as their parents have no [Term]"
            note(path, None, f"{text}: {listed(dict.fromkeys(lacking), 3)}.")
        with hierarchy_errors(path, lambda cycle: self.lines[cycle[0]] if cycle else 1):
            edges = [edge for edge in links if edge[0] in live]
            hierarchy = Hierarchy(edges, nodes=list(live), cycles=cycles, root=root)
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


def _relations_to_parents(tags: pl.DataFrame) -> list[str]:
    """The names of is_a and part_of, and the ids that this file declares for part_of."""
    says_part_of = _TEXT.str.replace_all(r"\s+", "_").is_in(_PART_OF)
    declared = tags.filter(_KIND == "Typedef", _TAG.is_in(["name", "xref"])).filter(says_part_of)
    return ["is_a", *_PART_OF, *declared["id"].drop_nulls()]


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
        .filter(
            value.is_null() | _TAG.is_in([*_OF_A_WORD, "relationship", "name"]) | (_KIND != "Term")
        )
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
