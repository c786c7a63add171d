"""Hierarchies as JSON: maps to children, nested maps, and records that name their relatives.

In a map every key is a class, and in a record every key is the name of a field. A file whose keys
are fields is never read as a map, since its field names would become classes.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from sklearn_hier._labels import MISSING_MARKS, listed
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._columns import plain_heading, says
from sklearn_hier.io.tables._json import parse_json
from sklearn_hier.io.taxonomies._taxonomy import DIRECTIONS, InUse, Taxonomy, upside_down

Record = dict[str, Any]
_CHILDREN = re.compile(r"(child|narrower|sub(?!ject|set))\w*")
_PARENTS = re.compile(r"(parent|broader|super|isa)\w*")
_MAP_KEY = ""  # the field in which a record gets the key that it stood under


class Links(NamedTuple):
    """The fields of a record that name its relatives. There is at most one of each kind."""

    children: list[str]
    parents: list[str]


def read_json_taxonomy(
    source: Source, text: str, child_first: bool | None, in_use: InUse
) -> Taxonomy:
    values, _ = parse_json(source, text)
    top = values[0] if len(values) == 1 else values
    try:
        objects = list(_objects_in(top))
        links = _link_fields(source, objects)
        if links is not None:
            return _of_records(source, objects, links, in_use)
        _check_keys_are_classes(source, top, child_first)
        taxonomy = _of_maps(source, top, child_first)
    except RecursionError:
        raise source.error(None, "the JSON is nested too deeply.") from None
    if child_first is None and (sign := upside_down(taxonomy, in_use)):
        raise source.error(1, sign, DIRECTIONS)
    return taxonomy


def _objects_in(value: Any, key: str | None = None) -> Iterator[Record]:
    if isinstance(value, list):
        for item in value:
            yield from _objects_in(item)
    elif isinstance(value, dict):
        yield value if key is None else {_MAP_KEY: key} | value
        for name, item in value.items():
            yield from _objects_in(item, name)


def _link_fields(source: Source, objects: list[Record]) -> Links | None:
    """The fields that name relatives, if the objects are records and not maps.

    A field recurs, or stands beside another that holds a single text. A class is a key only once.
    """
    uses = Counter(key for record in objects for key in record)
    with_text = [record for record in objects if _text_fields(record) - {_MAP_KEY}]
    lists = {key for x in objects for key, value in x.items() if isinstance(value, list)}
    fields = [key for key in uses if uses[key] > 1 or any(key in x for x in with_text[:1])]
    words = {key: plain_heading(key.rpartition(":")[2]) for key in fields}  # as in skos:broader
    children = [key for key in fields if key in lists and _CHILDREN.fullmatch(words[key])]
    parents = [key for key in fields if uses[key] > 1 and _PARENTS.fullmatch(words[key])]
    if not children and not parents:  # then any field may hold objects within objects
        nested = (key for x in with_text for key in lists & x.keys() if _holds_objects(x[key]))
        # A list that occurs once only wraps the records, which may be linked in some other way.
        children = sorted(key for key in set(nested) if uses[key] > 1)
    if len(children) > 1:
        raise source.error(None, f"which of {listed(children)} lists the children? Keep only it.")
    return Links(children, parents[:1]) if children or parents else None


def _text_fields(record: Record) -> set[str]:
    return {key for key, value in record.items() if isinstance(value, str)}


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _relatives(record: Record, fields: list[str]) -> list[Any]:
    """What some fields hold, each of which has one relative, a list of them, or none."""
    found = []
    for value in map(record.get, fields):
        if value is not None:
            found += value if isinstance(value, list) else [value]
    return found


def _of_records(source: Source, objects: list[Record], links: Links, in_use: InUse) -> Taxonomy:
    fields = [*links.children, *links.parents]
    linked = [record for record in objects if record.keys() & fields]
    relatives = [relative for record in linked for relative in _relatives(record, fields)]
    key = _class_field(source, linked, relatives, links, in_use)
    # A record may lack the fields for relatives, but it has none that all the others lack.
    all_fields = set().union(*linked)
    records = [x for x in objects if key in x and x.keys() <= all_fields]
    records += [x for x in relatives if isinstance(x, dict)]

    def name(relative: Any) -> str:
        text = relative.get(key) if isinstance(relative, dict) else relative
        if not isinstance(text, str) or not text.strip():
            raise source.error(None, f'{relative!r:.60} has no "{key}" that names its class.')
        return text.strip()

    taxonomy = Taxonomy(classes=list(map(name, records)))
    no_parent = list(MISSING_MARKS - set(taxonomy.classes))
    titles = [x for x in linked[-1] if x not in (key, *fields) and says(x, "title")]
    titles.sort(key=lambda field: not plain_heading(field).endswith(("name", "title")))
    for record in records:
        for child in _relatives(record, links.children):
            taxonomy.add(name(record), name(child))
        for parent in _relatives(record, links.parents):
            if parent not in no_parent:
                taxonomy.add(name(parent), name(record))
        if titles and titles[0] in _text_fields(record):
            taxonomy.titles[name(record)] = record[titles[0]]
    return taxonomy


def _class_field(
    source: Source, records: list[Record], relatives: list[Any], links: Links, in_use: InUse
) -> str:
    """The field by which the records refer to each other, or else the one that the labels use."""
    references = {relative for relative in relatives if isinstance(relative, str)}
    records = records + [relative for relative in relatives if isinstance(relative, dict)]

    def evidence(key: str) -> tuple[Any, ...]:
        values = {record[key] for record in records if isinstance(record.get(key), str)}
        return len(values & references), in_use.count_among(values), len(values), says(key, "id")

    keys = sorted(set().union(*map(_text_fields, records)) - set(links.parents))
    if not keys:
        raise source.error(None, "its records have no field that names a class.")
    return max(keys, key=evidence)


def _check_keys_are_classes(source: Source, top: Any, child_first: bool | None) -> None:
    """Under a class stand the same children wherever it occurs. A field holds a text or a list of
    rows, or something else in each record."""
    if not isinstance(top, dict):
        return
    is_flat = not any(isinstance(x, dict) or _holds_objects(x) for x in top.values())
    children: dict[str, set[str]] = {}
    for record in _objects_in(top):
        for key, value in record.items():
            if key == _MAP_KEY or not value:
                continue
            if isinstance(value, list | dict):
                own = {x for x in value if isinstance(x, str)}
                is_field = children.setdefault(key, own) != own
                is_field |= any(isinstance(x, list) for x in value)
            else:
                is_field = not is_flat
            if is_field or key.startswith("@"):
                raise source.error(
                    None,
                    f"{key!r:.60} seems to name a field and not a class, but no field such as "
                    '"parent" or "children" links the records. Build a Hierarchy from the data in '
                    "Python, or save its edges as a table.",
                )
    if child_first is None and _text_fields(top) and any(isinstance(x, list) for x in top.values()):
        key = min(_text_fields(top))
        reason = f"{key!r:.60} has one text, and other keys have lists. Remove it if it is no class"
        raise source.error(
            None, f"{reason}; or say whether keys are children or parents.", DIRECTIONS
        )


def _of_maps(source: Source, top: Any, child_first: bool | None) -> Taxonomy:
    """Each key is a class. Under it stand its children, or, as a single text, its parent."""
    if isinstance(top, dict) and top:
        taxonomy = Taxonomy(classes=list(top))
        pairs = [pair for key, value in top.items() for pair in _pairs_in(key, value)]
        if child_first is None and all(isinstance(x, str | None) for x in top.values()):
            if len(set(top.values()) - top.keys() - {None}) == len(top) > 1:
                raise source.error(1, "each class has one text of its own, as in a list of titles.")
            child_first = True
    elif top and isinstance(top, list) and all(isinstance(x, list) and len(x) == 2 for x in top):
        taxonomy, pairs = Taxonomy(), top
    else:
        raise source.error(1, "expected a map from each class to its children, or records.")
    no_parent = MISSING_MARKS - set(taxonomy.classes)
    for first, second in pairs:
        if not isinstance(first, str) or not isinstance(second, str):
            raise source.error(None, f"expected two classes, but found {[first, second]!r:.60}.")
        if not child_first:
            taxonomy.add(first, second)
        elif second not in no_parent:
            taxonomy.add(second, first)
    return taxonomy


def _pairs_in(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield key, name
            yield from _pairs_in(name, item)
    elif isinstance(value, list):
        for item in value:
            yield from _pairs_in(key, item)
    elif value is not None:
        yield key, value
