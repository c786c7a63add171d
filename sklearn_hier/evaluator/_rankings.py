"""Reads runs and gold standards of any format, and lines up their queries."""

from __future__ import annotations

import itertools
import re
from argparse import Namespace
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sklearn_hier._labels import listed
from sklearn_hier._targets._queries import read_rankings
from sklearn_hier.evaluation import Evaluator, Prepared
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._bioasq import parse_bioasq, pubmed_id
from sklearn_hier.io._label_files import parse_labels
from sklearn_hier.io._text import note, read_text
from sklearn_hier.io._trec import parse_qrels, parse_run

_NUMBER = re.compile(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?")


class _File(NamedTuple):
    path: str
    format: str
    targets: Mapping[str, Mapping[str, Collection[Any]]]  # target -> query -> items


class TargetScores(NamedTuple):
    title: str
    queries: list[str]
    prepared: Prepared
    counts: dict[str, int]  # the queries left out or unanswered, by JSON key


@dataclass
class Rankings:
    targets: dict[str, TargetScores]
    settings: dict[str, Any]

    def evaluator(self, measures: list[Any]) -> Evaluator:
        k, denominator, smoothing = map(self.settings.get, ("k", "denominator", "gmap"))
        offered = {
            "k": None if k == "all" else k,
            "denominator": denominator,
            "smoothing": smoothing,
        }
        return Evaluator(measures, {}, offered, ranked=True)


def load_rankings(args: Namespace) -> Rankings:
    gold = _read(args, args.ground_truth_file, is_run=False)
    runs = [_read(args, path, is_run=True) for path in args.systems]
    for run in runs:
        _check_queries(gold, run, args.extra)
    k, denominator = args.k, args.denominator or "relevant"
    if args.bioasq_edition and args.bioasq_edition > 2:
        k, denominator = 10, "k" if args.bioasq_edition < 8 else "min"
    targets = {}
    for target, judged in gold.targets.items():
        answers = [run.targets.get(target, {}) for run in runs]
        queries = [query for query, items in judged.items() if items]
        missing = {query for query in queries if any(query not in own for own in answers)}
        counts = {
            "n_missing": len(missing),
            "n_without_relevant": len({*judged, *itertools.chain(*answers)}) - len(queries),
        }
        queries = [query for query in queries if args.missing != "skip" or query not in missing]
        if not queries:
            continue
        relevant, systems = [set(judged[query]) for query in queries], []
        for run, own in zip(runs, answers):
            ranked = [own.get(query, ()) for query in queries]
            systems.append(read_rankings(relevant, ranked))
            if set().union(*relevant).isdisjoint(itertools.chain(*ranked)):
                _note_no_overlap(run.path, target, relevant[0], next(filter(None, ranked), ()))
        title = (
            "documents (articles)" if (target, gold.format) == ("documents", "bioasq") else target
        )
        targets[target] = TargetScores(title, queries, Prepared.of_rankings(systems), counts)
    if not targets:
        raise FileFormatError(gold.path, None, "no query to be scored has a relevant item.")
    trec = any(file.format == "trec" for file in (gold, *runs)) and not args.bioasq_edition
    return Rankings(
        targets,
        {
            "k": k or "all",
            "denominator": denominator,
            "gmap": "floor" if trec else "add",
            "missing": args.missing,
            "label-separator": args.label_separator,
        },
    )


def _note_no_overlap(path: str, target: str, relevant: set[Any], ranked: Collection[Any]) -> None:
    example = (
        f"{listed(ranked, 1)} against {listed(sorted(relevant), 1)}" if ranked else "it has none"
    )
    note(path, None, f"the run shares no item with the gold's {target} ({example}).")


def _check_queries(gold: _File, run: _File, policy: str | None) -> None:
    judged, answered = gold.targets["documents"], run.targets["documents"]
    extra = [query for query in answered if query not in judged]
    if len(extra) == len(answered):
        reason = (
            f"this file and {gold.path} share no query id: {listed(answered, 3)} against "
            f"{listed(judged, 3)}. Check that they belong together."
        )
        raise FileFormatError(run.path, None, reason)
    if extra and policy == "error":
        raise FileFormatError(run.path, None, f"{gold.path} lacks the queries {listed(extra)}.")
    if extra:
        note(run.path, None, f"{gold.path} lacks the queries {listed(extra)}; they are left out.")


def _read(args: Namespace, path: str, is_run: bool) -> _File:
    text = read_text(path, args.encoding)
    form = args.input_format or _recognise(path, text, is_run)
    if form == "bioasq":
        return _File(path, form, parse_bioasq(path, text))
    lists: Mapping[str, Collection[str] | None]
    if form == "trec":
        lists = parse_run(path, text) if is_run else parse_qrels(path, text)
    else:
        lists = table = parse_labels(
            path,
            text,
            delimiter=args.delimiter,
            label_separator=args.label_separator,
            header=args.header,
            repeated="error" if is_run else "merge",
        )
        table.check_finished()
    tidy = pubmed_id if re.search("pubmed|pmid", text, re.I) else str
    items = {query: list(map(tidy, own)) for query, own in lists.items() if own is not None}
    return _File(path, form, {"documents": items})


def _recognise(path: str, text: str, is_run: bool) -> str:
    """Tell the format from the first rows. A file of the other role is refused."""
    if re.search(r"\.json(\.gz)?$", path, re.I) or re.match(r"\s*(\{|\[\s*[{\]])", text):
        return "bioasq"
    lines = (match[0] for match in re.finditer(r"^[^#\n].*", text, re.M))
    rows = list(itertools.islice(filter(None, (re.findall(r"[^\s,;]+", x) for x in lines)), 50))
    recurs = len({row[0] for row in rows}) < len(rows)

    def most(length: int, number_at: int, marked: bool = True) -> bool:
        fitting = [
            row
            for row in rows
            if len(row) == length
            and (_NUMBER.fullmatch(row[number_at]) or row[number_at].lower() == "nan")
            and (
                not marked
                or row[1].upper() in ("0", "Q0")
                or (recurs and _NUMBER.fullmatch(row[1]))
            )
        ]
        return 2 * len(fitting) >= len(rows) > 0

    has_q0 = any(row[1:2] == ["Q0"] for row in rows)
    run, qrels = most(6, 4), most(4, 3)
    if run != qrels and run != is_run:
        roles = "relevance judgements, not a run" if is_run else "a run, not relevance judgements"
        reason = f"this looks like TREC {roles}. Swap -p and -g, or pass --input-format table."
        raise FileFormatError(path, 1, reason)
    if run or qrels or has_q0:
        return "trec"
    grades = {row[-1] for row in rows[1:]}
    if not is_run and len(rows) > 2 and most(3, 2, marked=False) and grades <= set("01234"):
        raise FileFormatError(
            path,
            1,
            "the last column looks like relevance grades. Use TREC's 'query 0 document relevance', "
            "or pass --input-format table if they are items.",
        )
    return "table"
