"""The words that a report has for a key, such as a column's or a measure's, and for a table.

They come from glossary.toml, or from the docstring of a declared measure. The name of a user's own
measure is never looked up, since "accuracy" or "map" may mean something else there.
"""

from __future__ import annotations

import inspect
import re
import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from sklearn_hier._output import printable
from sklearn_hier.evaluation import declared, parse_name
from sklearn_hier.metrics.own import OwnMeasure

if TYPE_CHECKING:
    from sklearn_hier.report._contents import Contents

_GLOSSARY = tomllib.loads(resources.files(__package__).joinpath("glossary.toml").read_text("utf-8"))
_KEY = re.compile(r"([a-z][a-z0-9_ ]*)(?:@(\d+))?(\(.*\))?")
_AVERAGES = {
    "micro": "All labels are pooled.",
    "samples": "It is a mean over documents.",
    "macro": "It is a mean over classes.",
    "weighted": "It is a mean over classes, weighted by their support.",
}
_NEGATED = "It is shown with a minus sign, so that higher is better."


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
    """The title may come after that of a section or a group, and a colon."""
    for own_title in (title, title.rpartition(": ")[2]):
        for start, entry in _GLOSSARY["tables"].items():
            if own_title.startswith(start):
                return Topic(**entry)
    return _ANY_TABLE


class Glossary(NamedTuple):
    """The terms of one report."""

    is_ranked: bool = False  # "precision" and the like are then the measures of ranked lists
    own: Mapping[str, Term] = MappingProxyType({})  # the user's measures

    @classmethod
    def of(cls, report: Contents) -> Glossary:
        own = {
            name: _own_term(name, request.measure.sign < 0)
            for name, request in report.requests.items()
            if isinstance(request.measure, OwnMeasure)
        }
        return cls("queries" in report.data or "targets" in report.data, own)

    def term(self, key: str, topic: Topic = _ANY_TABLE) -> Term:
        """A key that is not known is spelt out, and has no meaning."""
        if key in self.own:
            return self.own[key]
        entry = topic.keys.get(key) or _GLOSSARY["keys"].get(key, {})
        meaning = entry.get("meaning") or _declared_meaning(key, self.is_ranked)
        return Term(entry.get("words") or _spelt_out(key), meaning, entry.get("form", ""))

    def in_a_sentence(self, measure: str) -> str:
        """Its words, without the capital that only a heading gives them."""
        words = self.term(measure).words
        first = words.split()[0]
        is_plain_word = first.lower() in (*measure.replace("@", "_").split("_"), "minus")
        if words == measure or not is_plain_word or first in _GLOSSARY["parts"].values():
            return words
        return words[0].lower() + words[1:]

    def explained(self, keys: Iterable[str], topic: Topic = _ANY_TABLE) -> list[Term]:
        """The terms that have a meaning. An F1 comes with its precision and recall."""
        needed = []
        for key in keys:
            parts = [key.removesuffix("f1") + part for part in ("precision", "recall")]
            needed += [*(x for x in parts if x in declared() and key not in self.own), key]
        terms = [self.term(key, topic) for key in needed]
        return [term for term in dict.fromkeys(terms) if term.meaning]


def _own_term(name: str, is_loss: bool) -> Term:
    meaning = "A measure that the author of this report defined, as a mean over documents."
    if is_loss:
        return Term(f"Minus {printable(name.removeprefix('neg_'))}", f"{meaning} {_NEGATED}")
    return Term(printable(name), meaning)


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
            sentences.append(_NEGATED)
        elif measure.is_loss:
            sentences.append("Lower is better.")
        return " ".join(sentences)
    return ""
