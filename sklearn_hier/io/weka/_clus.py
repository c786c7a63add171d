"""Clus's ``hierarchical`` attribute."""

from __future__ import annotations

from sklearn_hier._labels import check_choice
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io.taxonomies._taxonomy import hierarchy_errors
from sklearn_hier.io.weka._arff_rows import Rows


def clus_hierarchy(
    rows: Rows,
    position: int,
    hierarchy_type: str | None,
    cycles: str = "error",
    root: str | None = "auto",
) -> Hierarchy:
    """The declared classes. Entries are whole paths in a tree, and parent/child edges in a DAG."""
    check_choice("hierarchy_type", hierarchy_type, (None, "tree", "dag"))
    path, attribute = rows.header.path, rows.header.attributes[position]
    pairs = [entry.split("/") for entry in attribute.declared]
    odd = next((pair for pair in pairs if len(pair) != 2), None)
    if hierarchy_type is None:
        # No keyword tells the two apart. The rows of a tree use paths, and those of a DAG do not.
        used = rows.pools[position]
        parents = {pair[0] for pair in pairs}
        linked = "root" in parents or any(pair[-1] in parents for pair in pairs)
        rows_use_paths = any("/" in text for text in used)
        looks_like_dag = not rows_use_paths if used else linked
        hierarchy_type = "dag" if odd is None and looks_like_dag else "tree"
    if hierarchy_type == "dag" and odd is not None:
        reason = f"{'/'.join(odd)!r} is not a parent/child edge, so this hierarchy is no DAG."
        raise FileFormatError(path, attribute.line, reason)
    with hierarchy_errors(path, lambda cycle: attribute.line):
        if hierarchy_type == "tree":
            return Hierarchy.from_delimited(attribute.declared, check_direction=False)
        return Hierarchy(pairs, cycles=cycles, root=root, check_direction=False)


def clus_labels(rows: Rows, position: int, hierarchy: Hierarchy) -> list[tuple[str, ...] | None]:
    """Each row's classes, which the file joins with @."""
    result: list[tuple[str, ...] | None] = []
    for line, text in zip(rows.lines, rows.texts(position)):
        labels = None if text is None else tuple(dict.fromkeys(filter(None, text.split("@"))))
        for label in labels or ():
            if label not in hierarchy:
                reason = f"the class {label!r} is not in the header{hierarchy.hint(label)}."
                raise FileFormatError(rows.header.path, line, reason)
        result.append(labels)
    return result
