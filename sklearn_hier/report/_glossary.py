"""The words that the page has for a key, such as a column's or a measure's, and for a table."""

from __future__ import annotations

import inspect
import re
import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources
from types import MappingProxyType
from typing import Any, NamedTuple

from sklearn_hier._tables import printable
from sklearn_hier.evaluation import declared, parse_name

_GLOSSARY = tomllib.loads(resources.files(__package__).joinpath("glossary.toml").read_text("utf-8"))
_KEY = re.compile(r"([a-z][a-z0-9_ ]*)(?:@(\d+))?(\(.*\))?")
_AVERAGES = {
    "micro": "All labels are pooled.",
    "samples": "It is a mean over documents.",
    "macro": "It is a mean over classes.",
    "weighted": "It is a mean over classes, weighted by their support.",
}


class Term(NamedTuple):
    words: str
    meaning: str = ""
    form: str = ""  # "count", "percent" or nothing


class Topic(NamedTuple):
    """What is said of one kind of table; glossary.toml describes the fields."""

    note: str = ""
    fractions: str = ""
    cut: str = ""
    keys: Mapping[str, dict[str, str]] = MappingProxyType({})


_ANY_TABLE = Topic()


def topic_of(title: str) -> Topic:
    for start, entry in _GLOSSARY["tables"].items():
        if title.startswith(start):
            return Topic(**entry)
    return _ANY_TABLE


def term_of(key: str, is_ranked: bool, topic: Topic = _ANY_TABLE) -> Term:
    """A key that is not known is spelt out, and has no meaning."""
    entry = topic.keys.get(key) or _GLOSSARY["keys"].get(key, {})
    meaning = entry.get("meaning") or _declared_meaning(key, is_ranked)
    return Term(entry.get("words") or _spelt_out(key), meaning, entry.get("form", ""))


def explained(keys: Iterable[str], is_ranked: bool, topic: Topic = _ANY_TABLE) -> list[Term]:
    """The terms that have a meaning. An F1 comes with the precision and recall it is made of."""
    needed = []
    for key in keys:
        parts = [key.removesuffix("f1") + part for part in ("precision", "recall")]
        needed += [*(part for part in parts if part in declared()), key]
    terms = [term_of(key, is_ranked, topic) for key in dict.fromkeys(needed)]
    return [term for term in terms if term.meaning]


def summary_of(documented: Any) -> list[str]:
    """The paragraphs of a docstring that come before its sections."""
    text = re.split(r"\n\n.+\n---", inspect.getdoc(documented) or "")[0]
    return [" ".join(part.replace("`", "").split()) for part in text.split("\n\n")]


def _spelt_out(key: str) -> str:
    """Text that is not written as our keys are may be a user's, and stays as it is."""
    match = _KEY.fullmatch(key)
    if match is None:
        return printable(key)
    name, cut, parameters = match.groups()
    first, *others = name.split("_")
    words = [_GLOSSARY["parts"].get(part, part) for part in (first, *others)]
    if words[0].islower():
        words[0] = words[0].capitalize()
    if cut:
        words += ["at", cut]
    if parameters:
        words.append(parameters)
    return " ".join(words)


def _declared_meaning(name: str, is_ranked: bool) -> str:
    """The first sentence on the measure of this name. A suite drops the "neg_" of a loss."""
    for spelling in (name, f"neg_{name}"):
        try:
            measure, settings = parse_name(spelling, is_ranked)
        except ValueError:
            continue
        generic = _GLOSSARY["keys"].get(measure.name, {}).get("meaning", "")
        sentences = [summary_of(measure.takes.steps[-1])[0] or generic]
        if settings.get("average") in _AVERAGES:
            sentences.append(_AVERAGES[settings["average"]])
        if name.startswith("neg_"):
            sentences.append("It is shown with a minus sign, so that higher is better.")
        elif measure.is_loss:
            sentences.append("Lower is better.")
        return " ".join(sentences)
    return ""
