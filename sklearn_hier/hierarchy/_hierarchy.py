"""The public face of a hierarchy: names over a graph."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sklearn_hier._arrays import row_numbers
from sklearn_hier._labels import ROW_TYPES, Label, check_choice, plain, suggestion
from sklearn_hier.exceptions import HierarchyError, UnknownLabelError
from sklearn_hier.hierarchy._build import Layout, build
from sklearn_hier.hierarchy._icd import icd10_edges
from sklearn_hier.hierarchy._paths import as_path, path_layout, read_paths, split_delimited

if TYPE_CHECKING:
    import networkx as nx


class Hierarchy:
    """An immutable tree, forest or DAG of classes.

    Parameters
    ----------
    edges : iterable of (parent, child)
        Labels are strings or integers. Repeated edges and self-loops are dropped.
    nodes : iterable, optional
        Further classes, which need not be on any edge.
    root : "auto", None or a label, default="auto"
        The root is left out of hierarchical scores. "auto" takes the one parentless node, and
        adds a nameless root above a forest. None always adds one, so that every class counts.
        A label names the root; any other parentless nodes become its children.
    cycles : {"error", "merge"}, default="error"
        "merge" fuses each cycle into one class, which answers to all its members' names.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> taxa.labels
    ('animal', 'plant', 'cat', 'dog', 'oak')
    >>> taxa.parents("cat"), taxa.depth("cat"), taxa.root
    (('animal',), 2, None)
    """

    def __init__(
        self,
        edges: Iterable[Any],
        *,
        nodes: Iterable[Label] | None = None,
        root: Label = "auto",
        cycles: str = "error",
    ) -> None:
        check_choice("cycles", cycles, ("error", "merge"))
        self._adopt(build(edges, nodes, root, cycles))

    def _adopt(self, layout: Layout, is_paths: bool = False) -> None:
        self._names, self._graph, self._fused = layout
        self._spellings: dict[Label, Label] = {}  # another way to write a label -> that label
        self._retired: dict[Label, str] = {}  # a label that is no longer a class -> why
        self._is_paths = is_paths

    @classmethod
    def from_networkx(
        cls, g: nx.DiGraph, *, root: Label = "auto", cycles: str = "error"
    ) -> Hierarchy:
        """Build from a directed graph whose edges point from parent to child.

        obonet's graphs point the other way: pass ``g.reverse()``, or use `io.read_hierarchy`.
        """
        if not g.is_directed():
            raise HierarchyError("The graph is undirected; use a DiGraph from parent to child.")
        if g.is_multigraph() and any(key == "is_a" for _, _, key in g.edges(keys=True)):
            heads = sum(degree == 0 for _, degree in g.in_degree())
            if heads > sum(degree == 0 for _, degree in g.out_degree()):
                raise HierarchyError(
                    "This graph's is_a edges point from child to parent. Pass g.reverse(), or "
                    "read the OBO file with io.read_hierarchy."
                )
        return cls(list(g.edges()), nodes=list(g), root=root, cycles=cycles)

    @classmethod
    def from_parents(
        cls, parents: Mapping[Label, Any], *, root: Label = "auto", cycles: str = "error"
    ) -> Hierarchy:
        """Build from ``{child: parents}``, with one parent, a collection of them, or None.

        >>> Hierarchy.from_parents({"bat": ["mammal", "flier"], "cat": "mammal"}).parents("bat")
        ('flier', 'mammal')
        """
        edges = [
            (parent, child)
            for child, above in parents.items()
            for parent in (above if isinstance(above, ROW_TYPES) else [above])
            if plain(parent) is not None
        ]
        return cls(edges, nodes=list(parents.keys()), root=root, cycles=cycles)

    @classmethod
    def from_paths(cls, rows: Any) -> Hierarchy:
        """Build from rows of steps, as HiClass has them: 2-D, ragged, or 3-D for several paths.

        A node is its whole prefix, a tuple of strings. Measures that get this hierarchy read
        their targets as paths.

        >>> Hierarchy.from_paths([["A", "Other"], ["B", "Other"]]).labels
        (('A',), ('B',), ('A', 'Other'), ('B', 'Other'))
        """
        return cls._from_path_nodes(read_paths(rows)[0].names)

    @classmethod
    def _from_path_nodes(cls, paths: Iterable[Any]) -> Hierarchy:
        hierarchy = object.__new__(cls)
        hierarchy._adopt(path_layout(paths), is_paths=True)
        return hierarchy

    @classmethod
    def from_delimited(cls, labels: Iterable[Any], sep: str = "/") -> Hierarchy:
        """Build from labels, or label sets, that spell out their path. Every prefix is a class.

        >>> Hierarchy.from_delimited(["01/02/03", "01/05"]).ancestors("01/02/03")
        ('01/02', '01')
        """
        paths, spellings = split_delimited(labels, sep)
        names, graph, _ = path_layout(paths)
        hierarchy = object.__new__(cls)
        hierarchy._adopt(Layout([None, *map(sep.join, names[1:])], graph, {}))
        hierarchy._spellings = spellings
        return hierarchy

    @classmethod
    def icd10(cls, variant: str = "who") -> Hierarchy:
        """ICD-10 as WHO publishes it ("who") or its US clinical modification ("cm").

        Codes are accepted with or without the dot. A block of one category is named like
        "C50-C50", and "C50" is the category. Needs the ``icd`` extra.

        >>> Hierarchy.icd10().ancestors("E119")
        ('E11', 'E10-E14', 'IV')
        """
        check_choice("variant", variant, ("who", "cm"))
        hierarchy = cls(icd10_edges(variant), root=None)
        hierarchy._spellings = {c.replace(".", ""): c for c in hierarchy.labels if "." in c}
        return hierarchy

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """All classes, parents before children. A named root is first; an added one is absent."""
        return tuple(self._names[1:] if self.root is None else self._names)

    @property
    def root(self) -> Label:
        """The root's label, or None if the root was added."""
        return self._names[0]

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the labels, edges and root. The order of the edges does not matter."""
        aliases = sorted(map(ascii, [*self._fused.items(), *self._spellings.items()]))
        digest = hashlib.sha256(ascii((self._names, aliases, self._is_paths)).encode())
        for array in (self._graph.parents.indptr, self._graph.parents.indices):
            digest.update(array.astype("<i8").tobytes())
        return digest.hexdigest()[:12]

    def parents(self, label: Label) -> tuple[Label, ...]:
        """The classes directly above a class."""
        return self._named(self._graph.parents_of(self._node(label)))

    def children(self, label: Label) -> tuple[Label, ...]:
        """The classes directly below a class. ``children(root)`` gives the top-level classes."""
        return self._named(self._graph.children_of(self._node(label)))

    def ancestors(self, label: Label) -> tuple[Label, ...]:
        """All classes above a class, nearest first, a named root among them."""
        return self._named(list(self._graph.climb([self._node(label)]))[1:])

    def depth(self, label: Label) -> int:
        """The fewest edges from the root to a class; top-level classes have depth 1."""
        return int(self._graph.depth[self._node(label)])

    def to_networkx(self) -> nx.DiGraph:
        """A new graph with edges from parent to child, without an added root."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.labels)
        parents, names = self._graph.parents, self._names
        graph.add_edges_from(
            (names[parent], names[child])
            for parent, child in zip(parents.indices.tolist(), row_numbers(parents.indptr).tolist())
            if names[parent] is not None
        )
        return graph

    @cached_property
    def _index(self) -> dict[Label, int]:
        """The node of every name that the hierarchy answers to."""
        index = dict(zip(self._names, range(len(self._names))))
        index.pop(None, None)
        for aliases in (self._fused, self._spellings):
            index.update({alias: index[name] for alias, name in aliases.items()})
        return index

    def _node(self, label: Label) -> int:
        if label is None:
            return 0
        node = self._index.get(as_path(label) if self._is_paths else label)
        if node is None:
            message = f"{label!r} is not in the hierarchy{self._hint(label)}."
            raise UnknownLabelError(message, [label])
        return node

    def _hint(self, unknown: Label) -> str:
        """A remark in brackets to follow an unknown label in a message, or nothing."""
        if unknown in self._retired:
            return f" ({self._retired[unknown]})"
        return suggestion(unknown, self.labels)

    def _named(self, nodes: Iterable[int]) -> tuple[Label, ...]:
        return tuple(self._names[node] for node in nodes if self._names[node] is not None)

    def _with_top_level(self, labels: list[Label]) -> Hierarchy:
        """A copy with more children of the root. The nodes already here keep their numbers."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__getstate__())
        copy._names = self._names + labels
        copy._graph = self._graph.with_top_leaves(len(labels))
        return copy

    def __contains__(self, label: Label) -> bool:
        return (as_path(label) if self._is_paths else label) in self._index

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
        kept = ("_names", "_graph", "_fused", "_spellings", "_retired", "_is_paths")
        return {name: self.__dict__[name] for name in kept}

    def __sklearn_clone__(self) -> Hierarchy:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Hierarchy:
        return self
