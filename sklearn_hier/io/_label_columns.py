"""Sees that columns which are to be read side by side as labels all hold labels."""

from __future__ import annotations

import re
from collections.abc import Container

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier._targets._lookalikes import are_levels
from sklearn_hier.io._advice import option
from sklearn_hier.io._header import skeleton
from sklearn_hier.io._headings import says, stem
from sklearn_hier.io._table import Table, as_numbers, as_text, is_list, is_whole

_SAMPLE = 1000


def check_all_labels(table: Table, places: list[int], known: Container[str]) -> None:
    """Refuse a column that is plainly something else than the labels beside it."""
    source = table.source
    if len(places) < 2:
        return
    for place in places:
        _check_no_stray_text(table, place, known)
    stems = [stem(table.name(place)) for place in places]
    odd = [place for place, name in zip(places, stems) if name not in (stems[0], "")]
    for place in places if any(as_numbers(table.columns[x]) is None for x in places[:2]) else ():
        cells = table.columns[place].drop_nulls()
        numbers = as_numbers(cells)
        if numbers is not None and not is_whole(numbers):
            texts = as_text(cells).head(1000)
            if not any(x in known for x in texts) and (
                np.abs(numbers).max() <= 1 or not source.is_truth
            ):
                odd.append(place)
    if table.height > 2 and not (source.ranked or source.lines):
        samples = {
            place: as_text(column.gather_every(table.height // _SAMPLE + 1)).to_list()
            for place in places[:20]
            if not is_list(column := table.columns[place]) and not column.null_count()
        }
        odd += [place for place in samples if _is_another_kind(table, place, samples, known)]
        values = set().union(*samples.values())
        if len(samples) > 2 == len(values) and not odd:
            raise source.error(
                table.lines[0],
                f"each row repeats {listed(values)}. If a column stands for a class, write 0 and 1 "
                f"under a header of classes; else pass {source.advice('layout', 'rows')}.",
            )
    if odd:
        names = [name for name in map(table.name, places) if name] or [str(i + 1) for i in places]
        scores = "" if source.is_truth else f", and any scores with {option('score_column')}"
        raise source.error(
            table.lines[0],
            f"{table.called(odd[0])} has no role. Of {listed(names, 8)}, name those that hold "
            f"labels with {source.label_option}{scores}; and the ids, unless they come first, with "
            f"{option('id_column')}. If the columns are the steps of a path, pass "
            f"{option('levels', True)}; if all are labels, {source.advice('layout', 'rows')}.",
        )
    _check_not_levels(table, places, known)


def _is_another_kind(
    table: Table, place: int, samples: dict[int, list[str]], known: Container[str]
) -> bool:
    """Whether a full column of unknown values is prose, a constant, ids, or unlike the others."""
    cells = set(samples[place])
    others = set().union(*(sample for other, sample in samples.items() if other != place))
    if not others or not cells.isdisjoint(others) or any(cell in known for cell in cells):
        return False
    if len(cells) == len(samples[place]) and min(map(_words, cells)) > max(3, *map(_words, others)):
        return True
    varied = len(others) >= len(samples) and place != min(samples)
    if len(cells) == 1 and varied and table.height > (3 if table.source.is_truth else 9):
        return True
    shapes, usual = set(map(skeleton, cells)), set(map(skeleton, others))
    is_unique = len(others) < len(cells) == len(samples[place]) > 3
    if is_unique and len(shapes) == 1 and shapes.isdisjoint(usual):  # a second id
        return True
    coded, usually_coded = ({"9" in shape for shape in x} for x in (shapes, usual))
    measured = all(re.search(r"9 ?%|9[-/:]9[-/:]9", shape) for shape in shapes)  # or dated
    unlike = coded.isdisjoint(usually_coded) or (measured and shapes.isdisjoint(usual))
    return unlike and place != min(samples)


def _words(text: str) -> int:
    return len(text.split())


def _check_no_stray_text(table: Table, place: int, known: Container[str]) -> None:
    """One word among scores or 0/1 values must not turn them all into labels."""
    cells = table.columns[place]
    if cells.dtype != pl.String or cells.head(20).cast(pl.Float64, strict=False).is_null().all():
        return
    numbers = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    strays, given = numbers.is_null() & cells.is_not_null(), numbers.drop_nulls().to_numpy()
    if not 0 < strays.sum() < len(given) or any(
        x in known for x in cells.filter(numbers.is_not_null()).head(1000)
    ):
        return
    if np.abs(given).max() <= 1 or not (is_whole(given) or table.source.is_truth):
        row = strays.arg_true()[0]
        raise table.source.error(
            table.lines[row],
            f"{cells[row]!r:.60} is no number, unlike the rest of {table.called(place)}. Correct "
            f"it; or, if the numbers are labels, pass {table.source.advice('layout', 'rows')}.",
        )


def _check_not_levels(table: Table, places: list[int], known: Container[str]) -> None:
    source, step = table.source, table.height // 1000 + 1
    if source.ranked or source.lines or any(is_list(table.columns[place]) for place in places):
        return
    columns = [as_text(table.columns[place].gather_every(step)).to_list() for place in places]
    tops, lowers = set(columns[0]), set(columns[1]) - {None}
    name = table.name(places[0])
    numbered = stem(name) and stem(name) == stem(table.name(places[1])) and tops.isdisjoint(lowers)
    declared = any(top in known for top in tops)
    nested = source.is_truth and not declared and are_levels(columns)
    if nested or (numbered and not says(name, "label", "true", "pred")):
        raise source.error(
            table.lines[0],
            f"{table.called(places[0])} and {table.called(places[1])} look like levels, each "
            f"under the one before. If a row is one path, pass {option('levels', True)}; if it is "
            f"a set of labels, pass {option('layout', 'rows')}.",
        )
