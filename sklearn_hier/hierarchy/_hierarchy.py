"""The public face of a hierarchy: names over a graph.

A `Hierarchy` never changes. Each ``with_`` method returns a copy that shares the `Graph` where it
can, and with it every table that has been derived. The root is node 0, and its name is None if it
was added. A class has one label, and may have other *spellings* that find the same node. A pickle
holds only the attributes in `_STORED`.
"""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, check_choice, is_missing, likely_meant, listed
from sklearn_hier._parameters import checked
from sklearn_hier._utils.arrays import as_list, unwrap
from sklearn_hier.exceptions import HierarchyError, UnknownLabelError
from sklearn_hier.hierarchy import _edges
from sklearn_hier.hierarchy._edges import (
    NamedGraph,
    build,
    caseless_index,
    check_top_first,
    check_upright,
    could_be_a_real_dag,
    mapped_pairs,
    nested_edges,
    networkx_edges,
    read_edges,
    settled,
    without_case,
)
from sklearn_hier.hierarchy._graph import (
    Graph,
    Levels,
    are_level_names,
    named_as_icd10,
    named_by_class,
    named_by_depth,
    named_by_prefix,
)
from sklearn_hier.hierarchy._icd import (
    ICD9_EDITION,
    Icd10Titles,
    icd9_edges,
    icd10_edges,
    icd10_edition,
    plain_code,
)
from sklearn_hier.hierarchy._paths import as_path, declared_paths, path_tree, split_delimited

if TYPE_CHECKING:
    import networkx as nx

_MANY_LABELS = 1_000
_STORED = (
    "_names",
    "_graph",
    "_fused",
    "_spellings",
    "_retired",
    "_is_paths",
    "_is_icd",
    "_titles",
    "_namespaces",
    "_synonyms",
    "_replaced",
    "_ignores_case",
    "_editions",
    "_level_names",
    "_level_numbers",
    "_separator",
)


@documented
class Hierarchy:
    """An immutable tree, forest or DAG of classes.

    Parameters
    ----------
    edges : iterable of (parent, child), or a frame
        Labels are strings or integers. Repeated edges and self-loops are dropped. A frame is read
        by column names such as "parent" and "child", in any order.
    nodes : iterable, optional
        Further classes, which need not be on any edge.

    See Also
    --------
    io.read_hierarchy : Read one from a file.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> taxa.labels
    ('animal', 'plant', 'cat', 'dog', 'oak')
    >>> taxa.parents("cat"), taxa.depth("cat"), taxa.root
    (('animal',), 2, None)
    """

    _is_icd = False  # its codes match in any case, and with marks
    # Hierarchies that earlier versions stored lack some of these.
    _titles: Mapping[Label, str] = {}
    _namespaces: Mapping[Label, str] = {}
    _synonyms: Sequence[tuple[Label, str]] = ()  # a class, and a further title of it
    _replaced: frozenset[Label] = frozenset()  # the spellings that are obsolete terms
    _ignores_case = False
    _editions: tuple[str, ...] = ()  # of the built-in classifications that it is made from
    _level_names: tuple[str, ...] = ()  # these two are the fields of `Levels`
    _level_numbers: np.ndarray | None = None
    _separator: str | None = None  # between the steps of its labels, if they spell out their path
    # A matrix's classes come again with every batch, and comparing is quicker than looking up.
    _last_lookup: tuple[Any, Any] = None, None

    def __init__(
        self,
        edges: Iterable[Any],
        *,
        nodes: Iterable[Label] | None = None,
        root: Label = "auto",
        cycles: str = "error",
        check_direction: bool = True,
    ) -> None:
        pairs, nodes = read_edges(edges, nodes)
        pairs = list(pairs)
        self._adopt(build(pairs, nodes, root, checked("cycles", cycles)))
        # A root that is named has no parent, which proves the direction.
        if check_direction and root in ("auto", None) and self._has_more_tops_than_leaves():
            pairs = list(map(tuple, pairs))
            if not could_be_a_real_dag(pairs):
                mend = "Swap the ends of each edge, as a graph's reverse() does"
                check_upright(pairs, "from parent to child", mend)

    def _has_more_tops_than_leaves(self) -> bool:
        """A quick test, which spares nearly every hierarchy a second look at its edges."""
        n_children = np.bincount(self._graph.parents.indices, minlength=self._graph.size)
        return bool(n_children[0] > (n_children == 0).sum())

    def _adopt(self, built: NamedGraph, is_paths: bool = False) -> Hierarchy:
        self._names, self._graph, self._fused = built
        self._spellings: dict[Label, Label] = {}
        self._retired: dict[Label, str] = {}  # a label that is no longer a class -> why
        self._is_paths = is_paths
        return self

    def _replace(self, **state: Any) -> Hierarchy:
        copy = object.__new__(type(self))
        copy.__dict__.update({name: getattr(self, name) for name in _STORED} | state)
        if "_index" in vars(self) and state.keys().isdisjoint(["_names", "_fused", "_spellings"]):
            copy._index = self._index
        return copy

    @classmethod
    @documented
    def from_networkx(
        cls,
        g: nx.DiGraph,
        *,
        root: Label = "auto",
        cycles: str = "error",
        check_direction: bool = True,
    ) -> Hierarchy:
        """Build from a directed graph.

        Parameters
        ----------
        g : networkx.DiGraph
            Its edges point from parent to child. obonet's graphs point the other way: pass
            ``g.reverse()``, or use `io.read_hierarchy`.

        Returns
        -------
        Hierarchy
            Of all the graph's nodes.
        """
        edges = networkx_edges(g)
        return cls(edges, nodes=list(g), root=root, cycles=cycles, check_direction=check_direction)

    @classmethod
    @documented
    def from_parents(
        cls,
        parents: Mapping[Label, Any],
        *,
        root: Label = "auto",
        cycles: str = "error",
        check_direction: bool = True,
    ) -> Hierarchy:
        """Build from each class's parents.

        Parameters
        ----------
        parents : dict
            From a class to its parent, a collection of parents, or None.

        Returns
        -------
        Hierarchy
            Of all the keys and values.

        Examples
        --------
        >>> Hierarchy.from_parents({"bat": ["mammal", "flier"], "cat": "mammal"}).parents("bat")
        ('flier', 'mammal')
        """
        edges = [(parent, child) for child, parent in mapped_pairs(parents)]
        if check_direction:
            check_upright(edges, "by from_parents", "Use Hierarchy.from_children")
        return cls(
            edges, nodes=list(parents.keys()), root=root, cycles=cycles, check_direction=False
        )

    @classmethod
    @documented
    def from_children(
        cls,
        mapping: Mapping[Label, Any],
        *,
        root: Label = "auto",
        cycles: str = "error",
        check_direction: bool = True,
    ) -> Hierarchy:
        """Build from each class's children.

        Parameters
        ----------
        mapping : dict
            From a class to its child, a collection of children, or None. Children may also be a
            dict of this kind, nested to any depth.

        Returns
        -------
        Hierarchy
            Of all the keys and values.

        Examples
        --------
        >>> Hierarchy.from_children({"animal": ["cat", "dog"], "plant": "oak"}).parents("dog")
        ('animal',)
        """
        edges = nested_edges(mapping)
        if check_direction:
            check_upright(edges, "by from_children", "Use Hierarchy.from_parents")
        return cls(
            edges, nodes=list(mapping.keys()), root=root, cycles=cycles, check_direction=False
        )

    @classmethod
    @documented
    def from_paths(cls, rows: Any, *, check_direction: bool = True) -> Hierarchy:
        """Build from rows of steps, as HiClass has them.

        Parameters
        ----------
        rows : array, frame or nested lists
            2-D, ragged, or 3-D for several paths a sample. Marks of a missing value at the end of
            a row are padding; but "None", "NA" or "-" is a class if it always has real siblings.

        Returns
        -------
        Hierarchy
            A node is its whole prefix, a tuple of strings. Measures that get this hierarchy read
            their targets as paths. A frame's headings name the levels.

        Examples
        --------
        >>> Hierarchy.from_paths([["A", "Other"], ["B", "Other"]]).labels
        (('A',), ('B',), ('A', 'Other'), ('B', 'Other'))
        """
        values, headings, _ = unwrap(rows)
        paths = declared_paths(values)
        if check_direction:
            check_top_first(paths)
        return of_path_nodes(paths, headings)

    @classmethod
    @documented
    def from_delimited(
        cls, labels: Iterable[Any], sep: str = "/", *, check_direction: bool = True
    ) -> Hierarchy:
        """Build from labels that spell out their path.

        Parameters
        ----------
        labels : iterable
            Labels, or label sets. Marks of a missing value are padding, as in `from_paths`.
        sep : str, default="/"
            What stands between steps. Spaces around a step make no difference.

        Returns
        -------
        Hierarchy
            Every prefix is a class. Measures take a path as such a label, or as a row of steps.

        Examples
        --------
        >>> Hierarchy.from_delimited(["01/02/03", "01/05"]).ancestors("01/02/03")
        ('01/02', '01')
        """
        paths, spellings = split_delimited(labels, sep)
        if check_direction:
            check_top_first(paths)
        names, graph, _ = path_tree(paths)
        built = NamedGraph([None, *map(sep.join, names[1:])], graph, {})
        return object.__new__(cls)._adopt(built)._replace(_separator=sep).with_spellings(spellings)

    @classmethod
    def icd10(cls, variant: str = "who") -> Hierarchy:
        """ICD-10, from the ``icd`` extra.

        Parameters
        ----------
        variant : {"who", "cm"}, default="who"
            WHO's classification, or its US clinical modification.

        Returns
        -------
        Hierarchy
            Codes match in any case, with or without the dot, and with a dagger or an asterisk. A
            block of one category is named like "C50-C50", and "C50" is the category.

        Examples
        --------
        >>> Hierarchy.icd10().ancestors("E119")
        ('E11', 'E10-E14', 'IV')
        """
        hierarchy = cls(icd10_edges(check_choice("variant", variant, ("who", "cm"))), root=None)
        undotted = {code.replace(".", ""): code for code in hierarchy if "." in code}
        return hierarchy._with(named_as_icd10(hierarchy.graph, hierarchy.names))._replace(
            _is_icd=True,
            _spellings=undotted,
            _titles=Icd10Titles(variant),
            _editions=(icd10_edition(variant),),
        )

    @classmethod
    def icd9(cls, codes: Iterable[Any]) -> Hierarchy:
        """ICD-9-CM, over the codes in use: diagnoses, V and E codes, and procedures.

        Parameters
        ----------
        codes : iterable
            Codes as text, or sets of them. A procedure such as "38.93" needs its dot; without one,
            a code is a diagnosis.

        Returns
        -------
        Hierarchy
            The codes, the shorter codes above them, and their sections and chapters. Codes match
            in any case, and diagnoses with or without the dot.

        Examples
        --------
        >>> Hierarchy.icd9(["25000", "38.93"]).ancestors("250.00")
        ('250.0', '250', '249-259', '240-279')
        """
        hierarchy = cls(icd9_edges(codes), root=None)
        # A procedure has two digits before its dot, and cannot do without the dot.
        undotted = {code.replace(".", ""): code for code in hierarchy if code.find(".") > 2}
        return hierarchy._replace(_is_icd=True, _spellings=undotted, _editions=(ICD9_EDITION,))

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """All classes, parents before children. A named root is first; an added one is absent."""
        return self.names[1:] if self.root is None else self.names

    @property
    def root(self) -> Label:
        """The root's label, or None if the root was added."""
        return self._names[0]

    @property
    def levels(self) -> tuple[str, ...]:
        """The names of the levels, from the top; empty if they have none. See `with_levels`."""
        return self._levels.names

    @cached_property
    def _levels(self) -> Levels:
        if not self._level_names:
            return named_by_prefix(self._graph, self._names)
        numbers = self._level_numbers
        if numbers is not None:  # Classes that were added later have no level.
            numbers = np.pad(numbers, (0, self._graph.size - len(numbers)), constant_values=-1)
        return Levels(self._graph, self._level_names, numbers)

    def _with(self, levels: Levels) -> Hierarchy:
        return self._replace(_level_names=levels.names, _level_numbers=levels.numbers)

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the labels, edges and root. The order of the edges does not matter."""
        aliases = sorted(map(ascii, [*self._fused.items(), *self._spellings.items()]))
        digest = hashlib.sha256(ascii((self._names, aliases, self._is_paths)).encode())
        if self._ignores_case:
            digest.update(b"any case")
        for array in (self._graph.parents.indptr, self._graph.parents.indices):
            digest.update(array.astype("<i8").tobytes())
        return digest.hexdigest()[:12]

    @property
    def graph(self) -> Graph:
        """The structure over node numbers, with the root at 0 and parents first. Only read it."""
        return self._graph

    @cached_property
    def names(self) -> tuple[Label, ...]:
        """The label of each node of `graph`; None for an added root."""
        return tuple(self._names)

    @property
    def spellings(self) -> Mapping[Label, Label]:
        """From each other way to write a label, such as an OBO alt_id, to that label."""
        return MappingProxyType(self._spellings)

    @property
    def fused(self) -> Mapping[Label, Label]:
        """From each member of a merged cycle to the member after which its class is named."""
        return MappingProxyType(self._fused)

    @cached_property
    def namespaces(self) -> Mapping[Label, str]:
        """From each class to its namespace, if it is from an OBO file that gives one."""
        pairs = self._namespaces.items()
        return MappingProxyType({label: name for label, name in pairs if label in self._index})

    @property
    def is_paths(self) -> bool:
        """Whether the labels are paths, so that measures read their targets as paths."""
        return self._is_paths

    @property
    def is_icd(self) -> bool:
        """Whether it holds ICD codes, which match in any case and with or without the dot."""
        return self._is_icd

    @property
    def edition(self) -> str | None:
        """The edition of ICD that it is made from, such as "ICD-10 WHO 2019"; or else None."""
        return " and ".join(self._editions) or None

    @documented
    def parents(self, label: Label) -> tuple[Label, ...]:
        """The classes directly above a class.

        Returns
        -------
        tuple
            Without an added root.
        """
        return self.named(self._graph.parents_of(self.node(label)))

    @documented
    def children(self, label: Label) -> tuple[Label, ...]:
        """The classes directly below a class.

        Returns
        -------
        tuple
            For `root`, the top-level classes.
        """
        return self.named(self._graph.children_of(self.node(label)))

    @documented
    def ancestors(self, label: Label) -> tuple[Label, ...]:
        """All classes above a class.

        Returns
        -------
        tuple
            Nearest first, a named root among them.
        """
        return self.named(list(self._graph.climb([self.node(label)]))[1:])

    @documented
    def depth(self, label: Label) -> int:
        """The fewest edges from the root to a class.

        Returns
        -------
        int
            1 for a top-level class.
        """
        return int(self._graph.depth[self.node(label)])

    @documented
    def title(self, label: Label) -> str | None:
        """What a class is called.

        Returns
        -------
        str or None
            From ICD-10, an OBO or SKOS file, or `with_titles`; None if the class has no title.
        """
        return self._titles.get(self._names[self.node(label)])

    def titles(self, labels: Iterable[Label]) -> dict[Label, str]:
        """The titles of many classes.

        Parameters
        ----------
        labels : iterable
            In any of their spellings.

        Returns
        -------
        dict
            From each of them that is a class, and has a title, to that title.
        """
        # Other mappings load their titles on first use, and asking for their length would load
        # them.
        if isinstance(self._titles, dict) and not self._titles:
            return {}
        labels = list(labels)
        found = {}
        for label, node in zip(labels, self.nodes(labels).tolist()):
            title = self._titles.get(self._names[node]) if node >= 0 else None
            if title:
                found[label] = title
        return found

    def to_networkx(self) -> nx.DiGraph:
        """Export the classes and edges.

        Returns
        -------
        networkx.DiGraph
            A new graph with edges from parent to child, without an added root.
        """
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.labels)
        graph.add_edges_from(_edges.named_edges(self))
        return graph

    @cached_property
    def _index(self) -> dict[Label, int]:
        """The node of every name that the hierarchy answers to."""
        index = dict(zip(self._names, range(len(self._names))))
        index.pop(None, None)
        for aliases in (self._fused, self._spellings):
            index.update({alias: index[name] for alias, name in aliases.items()})
        return index

    @cached_property
    def _caseless_index(self) -> dict[Label, int]:
        return caseless_index(self._index, self._retired, self._graph)

    @documented
    def node(self, label: Label) -> int:
        """The number of a class in `graph`.

        Returns
        -------
        int
            0 for the root, and for None.
        """
        node = 0 if label is None else self._find(label)
        if node < 0:
            message = f"{label!r} is not in the hierarchy{self.hint(label)}."
            raise UnknownLabelError(message, [label])
        return node

    def _find(self, label: Label) -> int:
        name = as_path(label) if self._is_paths else label
        node = self._index.get(name, -1)
        if node < 0 and self._is_icd and isinstance(name, str):
            node = self._index.get(plain_code(name).removesuffix("."), -1)
        if node < 0 and self._ignores_case:
            node = self._caseless_index.get(without_case(name), -1)
        return node

    def nodes(self, labels: Sequence[Label]) -> np.ndarray:
        """The numbers of many classes in `graph`.

        Parameters
        ----------
        labels : sequence
            In any of their spellings; paths are tuples of strings.

        Returns
        -------
        ndarray
            With -1 for a label that is no class.
        """
        last_labels, last_nodes = self._last_lookup
        if isinstance(labels, list) and labels == last_labels:
            return last_nodes.copy()
        found = map(self._index.get, labels, itertools.repeat(-1))
        nodes = np.fromiter(found, dtype=np.int32, count=len(labels))
        if self._is_icd or self._ignores_case:
            for place in np.flatnonzero(nodes < 0).tolist():
                if labels[place] is not None:
                    nodes[place] = self._find(labels[place])
        if len(labels) >= _MANY_LABELS:
            self._last_lookup = list(labels), nodes.copy()
        return nodes

    def named(self, nodes: Iterable[int]) -> tuple[Label, ...]:
        """The labels of nodes of `graph`.

        Parameters
        ----------
        nodes : iterable of int
            Node numbers.

        Returns
        -------
        tuple
            Without an added root.
        """
        return tuple(self._names[node] for node in nodes if self._names[node] is not None)

    def hint(self, unknown: Label) -> str:
        """What to tell someone who wrote a label that is no class.

        Parameters
        ----------
        unknown : str, int or path
            The label as written.

        Returns
        -------
        str
            A remark in brackets, to follow the label in a message; or "".
        """
        if unknown in self._retired:
            return f" ({self._retired[unknown]})"
        # Codes come and go from year to year, so a real code may be missing.
        edition = f" (the edition in use is {self.edition})" if self.edition else ""
        return likely_meant(unknown, self.labels) or edition

    def with_leaves(self, parents: Mapping[Label, Label]) -> Hierarchy:
        """Add classes below those that are here.

        Parameters
        ----------
        parents : dict
            From each new class to its parent, or to None for the root.

        Returns
        -------
        Hierarchy
            A copy, in which the nodes already here keep their numbers.
        """
        if not parents:
            return self
        for label in parents:
            if label in self:
                raise HierarchyError(f"{label!r} is in the hierarchy already.")
        graph = self._graph.with_leaves(list(map(self.node, parents.values())))
        return self._replace(_names=[*self._names, *parents], _graph=graph)

    def with_spellings(
        self,
        mapping: Mapping[Label, Label] | None = None,
        *,
        titles: bool = False,
        ignore_case: bool = False,
        retired: Mapping[Label, str] | None = None,
    ) -> Hierarchy:
        """Accept other ways to write labels, such as the names that a language model gives.

        Matches are exact. A title, or a name in another letter case, that fits two classes stands
        for neither, unless one is under the other: then it stands for the deeper.

        Parameters
        ----------
        mapping : dict, optional
            From each spelling to the class that it stands for. It goes before the titles.
        titles : bool, default=False
            Accept each class's title, its exact synonyms in OBO and its ``altLabel`` in SKOS.
        ignore_case : bool, default=False
            Accept all labels and spellings in any letter case.
        retired : dict, optional
            From labels that are no longer classes to the reason, which errors then give.

        Returns
        -------
        Hierarchy
            A copy.

        Examples
        --------
        >>> icd = Hierarchy.icd10().with_spellings({"flu": "J11"}, titles=True, ignore_case=True)
        >>> icd.parents("Flu"), icd.parents("malignant neoplasm of breast")
        (('J09-J18',), ('C50-C50',))
        """
        spellings = {}
        for spelling, label in ({} if mapping is None else mapping).items():
            name, node = as_path(spelling) if self._is_paths else spelling, self.node(label)
            if self._index.get(name, node) != node:
                taken = self._names[self._index[name]]
                what = "is a class" if taken == name else f"stands for {taken!r}"
                raise HierarchyError(f"{spelling!r} {what}, so it cannot stand for {label!r}.")
            is_member = bool(self._fused) and label in self._fused
            spellings[name] = label if is_member else self._names[node]
        state: dict[str, Any] = {"_retired": self._retired | dict(retired or {})}
        if spellings:  # Without any, the copy can share the index of names.
            state["_spellings"] = self._spellings | spellings
        copy = self._replace(_ignores_case=self._ignores_case or ignore_case, **state)
        return copy._with_titles_as_spellings() if titles else copy

    def _with_titles_as_spellings(self) -> Hierarchy:
        index = self._index
        pairs = itertools.chain(self._titles.items(), self._synonyms)
        claims: list[tuple[Label, int]] = [
            (title, index[label]) for label, title in pairs if label in index and title
        ]
        if not claims:
            raise HierarchyError("The classes have no titles to match. Add some with with_titles.")
        if self._is_paths:
            claims = [(as_path(title), node) for title, node in claims]
        nodes, ambiguous = settled([x for x in claims if x[0] not in index], self._graph)
        spellings = {title: self._names[node] for title, node in nodes.items()}
        reasons = {x: f"the title of {listed(self.named(ambiguous[x]), 3)}" for x in ambiguous}
        return self._replace(
            _spellings=self._spellings | spellings, _retired=self._retired | reasons
        )

    def with_titles(
        self,
        titles: Mapping[Label, str],
        *,
        namespaces: Mapping[Label, str] | None = None,
        synonyms: Iterable[tuple[Label, str]] = (),
    ) -> Hierarchy:
        """Say what the classes are called, for reports, figures and `with_spellings`.

        Parameters
        ----------
        titles : dict
            From a class, in any of its spellings, to its title. Other keys are passed over.
        namespaces : dict, optional
            From a class to its namespace.
        synonyms : iterable of (class, str), optional
            Further titles, which are never shown, but which `with_spellings` can match.

        Returns
        -------
        Hierarchy
            A copy, with the same fingerprint.
        """
        nodes = self.nodes(list(map(as_path, titles)) if self._is_paths else list(titles))
        pairs = zip(nodes.tolist(), titles.values())
        named = {self._names[node]: str(title) for node, title in pairs if node >= 0}
        return self._replace(
            _titles=_edges.layered_titles(named, self._titles),
            _namespaces={**self._namespaces, **(namespaces or {})},
            _synonyms=[*self._synonyms, *synonyms],
        )

    def with_levels(self, names: Any) -> Hierarchy:
        """Name the levels, for `scores_by_level` and for ``depth="genus"``.

        Parameters
        ----------
        names : list or dict
            A name for each depth, from depth 1 down. Or a dict from each class to its level, which
            then need not lie at one depth; a class that it lacks belongs to no level.

        Returns
        -------
        Hierarchy
            A copy, with the same fingerprint.

        Examples
        --------
        >>> Hierarchy.from_delimited(["Felis/catus"]).with_levels(["genus", "species"]).levels
        ('genus', 'species')
        """
        if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
            raise HierarchyError(f"Give a list of levels, from the top; got {names!r:.80}.")
        if not hasattr(names, "items"):
            return self._with(named_by_depth(self._graph, as_list(names), self.root))
        level_of_node: dict[int, Any] = {}
        for label, name in names.items():
            if not is_missing(name) and level_of_node.setdefault(self.node(label), name) != name:
                raise HierarchyError(f"{label!r} has another level under another spelling.")
        return self._with(named_by_class(self._graph, level_of_node, self._names))

    def union(self, other: Hierarchy) -> Hierarchy:
        """Join two hierarchies, such as diagnoses and procedures.

        Parameters
        ----------
        other : Hierarchy
            Its classes are those of this one where they have the same label, in any spelling.

        Returns
        -------
        Hierarchy
            With the classes, edges and spellings of both. If a named root ends up above all other
            classes it stays the root; otherwise one is added.

        Examples
        --------
        >>> Hierarchy([("animal", "cat")]).union(Hierarchy([("plant", "oak")])).labels
        ('animal', 'plant', 'cat', 'oak')
        """
        if self._is_paths != other._is_paths:
            raise HierarchyError("A hierarchy of paths can only be joined to another of paths.")
        renamed = _edges.renamed_in_union(self, other)
        return self._rebuilt(_edges.union_graph(self, other, renamed), [self, other], renamed)

    @documented
    def subtree(self, label: Label) -> Hierarchy:
        """A class and all that is below it, such as one of the Gene Ontology's three branches.

        Returns
        -------
        Hierarchy
            With that class as its root, and the spellings of the classes that remain.

        Examples
        --------
        >>> Hierarchy([("animal", "cat"), ("plant", "oak")]).subtree("animal").labels
        ('animal', 'cat')
        """
        top = self.node(label)
        if top == 0:
            return self
        return self._rebuilt(_edges.subtree_graph(self, top), [self], {})

    def _rebuilt(
        self, built: NamedGraph, parts: list[Hierarchy], renamed: dict[Label, Label]
    ) -> Hierarchy:
        """A hierarchy of other edges, with those aliases of the `parts` whose classes it has."""
        classes = set(built.names)
        spellings = [renamed]
        retired: dict[Label, str] = {}
        for part in parts:
            pairs = part._spellings.items()
            spellings.append({alias: part._fused.get(label, label) for alias, label in pairs})
            retired.update(part._retired)
        namespaces: dict[Label, str] = {}
        levels: dict[Label, str] = {}
        for part in reversed(parts):  # The first part that has a class decides.
            namespaces.update(part._namespaces)
            if part._level_names:
                own = part._levels.by_label(part._names)
                levels.update((renamed.get(label, label), own[label]) for label in own)
        level_of_node = {node: levels[x] for node, x in enumerate(built.names) if x in levels}
        # The nodes are numbered anew, so the levels were carried over by label.
        return self._with(named_by_class(built.graph, level_of_node))._replace(
            _names=built.names,
            _graph=built.graph,
            _fused=_edges.kept_aliases([part._fused for part in parts], renamed, classes),
            _spellings=_edges.kept_aliases(spellings, renamed, classes),
            _retired=retired,
            _is_icd=any(part._is_icd for part in parts),
            _titles=_edges.layered_titles(*(part._titles for part in parts)),
            _namespaces=namespaces,
            _synonyms=[pair for part in parts for pair in part._synonyms],
            _replaced=frozenset().union(*(part._replaced for part in parts)),
            _ignores_case=any(part._ignores_case for part in parts),
            _editions=tuple(sorted({edition for part in parts for edition in part._editions})),
        )

    def __contains__(self, label: Label) -> bool:
        return self._find(label) >= 0

    def __iter__(self) -> Iterator[Label]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hierarchy) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"Hierarchy({len(self):,} labels, root={self.root!r:.30}, {self.fingerprint})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED}

    def __sklearn_clone__(self) -> Hierarchy:
        """It is immutable, so the clones in a search can share it and its derived tables."""
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Hierarchy:
        return self


def of_path_nodes(paths: Iterable[Any], headings: Any = None) -> Hierarchy:
    """The tree of paths that are already tuples of strings, from columns with these headings."""
    hierarchy = object.__new__(Hierarchy)._adopt(path_tree(paths), is_paths=True)
    return hierarchy.with_levels(headings) if are_level_names(headings) else hierarchy


def levels_of(hierarchy: Hierarchy) -> Levels:
    """Which nodes belong to which level."""
    return hierarchy._levels


def with_found_levels(hierarchy: Hierarchy, levels: Mapping[Label, str]) -> Hierarchy:
    """The hierarchy with the levels that a file gives, of which a path may have one twice."""
    pairs = zip(hierarchy.nodes(list(levels)).tolist(), levels.values())
    level_of_node = {node: name for node, name in pairs if node >= 0}
    return hierarchy._with(named_by_class(hierarchy.graph, level_of_node))


def separator_of(hierarchy: Any) -> str | None:
    """What stands between the steps of its labels, if `from_delimited` made it."""
    return hierarchy._separator if isinstance(hierarchy, Hierarchy) else None
