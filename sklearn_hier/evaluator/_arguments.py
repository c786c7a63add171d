"""The command line, as the keywords of a job. The flags are declared in `files/_options.py`."""

from __future__ import annotations

import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import Any, NamedTuple

from sklearn_hier._version import __version__
from sklearn_hier.files import _values as values
from sklearn_hier.files._declaration import Declaration
from sklearn_hier.files._options import DECLARATIONS, input_files


class _Subcommand(NamedTuple):
    purpose: str
    example: str


_SUBCOMMANDS = {
    "evaluate": _Subcommand(
        "score predicted labels or scores against the truth (the default)",
        "-g truth.tsv -p predictions.tsv -H icd10 -qq",
    ),
    "retrieval": _Subcommand(
        "score ranked lists: precision, recall, MAP, GMAP and nDCG",
        "-g qrels.txt -p run.txt -k 10,100",
    ),
    "compare": _Subcommand(
        "set systems side by side, with intervals and paired tests; the first is the baseline",
        "-g truth.tsv -p old.tsv -p new.tsv -H tree.tsv",
    ),
    "stages": _Subcommand(
        "find the stage of a pipeline that loses the answer",
        "-g truth.tsv -p filter.tsv -p candidates.tsv -p final.tsv",
    ),
}


def parse(arguments: list[str]) -> tuple[str, dict[str, Any]]:
    """The job and its keywords. Without a subcommand the job is evaluate, and so is the help."""
    named = arguments[0] if arguments and arguments[0] in _SUBCOMMANDS else None
    flags = arguments[1:] if named else arguments or ["--help"]
    keywords = vars(_parser(named).parse_args(flags))
    systems = values.named_paths(keywords.get("predictions", []))
    paths = input_files(keywords | {"predictions": [path for _, path in systems]})
    for name, given in keywords.items():
        if DECLARATIONS[name].form == "per file":
            keywords[name] = _by_file(name, given, paths)
    return named or "evaluate", keywords


def _parser(named: str | None) -> ArgumentParser:
    subcommands = "" if named else f"[{'|'.join(_SUBCOMMANDS)}] "
    parser = ArgumentParser(
        prog=f"sklearn-hier {named}" if named else "sklearn-hier",
        usage=f"%(prog)s {subcommands}-p FILE -g FILE [options]",
        description=_description(named),
        formatter_class=RawDescriptionHelpFormatter,
        argument_default=SUPPRESS,
    )
    parser.add_argument("--version", action="version", version=f"sklearn-hier {__version__}")
    groups = {}
    for name, declaration in DECLARATIONS.items():
        if (named or "evaluate") not in declaration.jobs:
            continue
        title = declaration.group.title
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        groups[title].add_argument(*declaration.flags_for(name), dest=name, **_how(declaration))
    return parser


def _description(named: str | None) -> str:
    if named:
        purpose, example = _SUBCOMMANDS[named]
        return f"{purpose[0].upper()}{purpose[1:]}.\n\nexample:\n  sklearn-hier {named} {example}"
    lines = ["subcommands, each with its own --help:"]
    for name, (purpose, example) in _SUBCOMMANDS.items():
        lines += [f"  {name:<11}{purpose}", f"{'':<15}sklearn-hier {name} {example}"]
    return "\n".join([*lines, "", "The flags below are evaluate's."])


def _how(declaration: Declaration) -> dict[str, Any]:
    """How argparse is to gather a flag. The job itself reads and checks the values."""
    how: dict[str, Any] = {"help": declaration.help.replace("%", "%%")}
    if declaration.form in ("switch", "count"):
        return how | {"action": "store_true" if declaration.form == "switch" else "count"}
    if isinstance(declaration.metavar, tuple):
        how["nargs"] = len(declaration.metavar)
    action = _Once if declaration.form == "value" else _Each
    return how | {"action": action, "metavar": declaration.metavar}


def _with_dashes(value: Any) -> Any:
    """argparse drops "--" even from --path-separator=--."""
    return "--" if value == [] else value


class _Once(Action):
    """Refuses a second value, where argparse would silently keep only the last."""

    def __call__(self, _: ArgumentParser, found: Namespace, value: Any, flag: Any = None) -> None:
        if hasattr(found, self.dest):
            raise ValueError(f"{flag} is given twice")
        setattr(found, self.dest, _with_dashes(value))


class _Each(Action):
    def __call__(self, _: ArgumentParser, found: Namespace, value: Any, flag: Any = None) -> None:
        setattr(found, self.dest, [*getattr(found, self.dest, ()), _with_dashes(value)])


def _by_file(name: str, texts: list[str], paths: list[str]) -> dict[str | None, Any]:
    """From each VALUE and FILE=VALUE, a dict by file, in which None stands for all the others."""
    declaration = DECLARATIONS[name]
    are_columns = declaration.read is values.texts  # which add up, and whose names may hold a "="
    found: dict[str | None, Any] = {}
    for text in texts:
        path = max((x for x in paths if text.startswith(f"{x}=")), key=len, default=None)
        if path is None and not are_columns and re.match(r".*\w.*=.", text):
            path = text.partition("=")[0]  # which the job refuses by name
        value = text if path is None else text[len(path) + 1 :]
        if are_columns:
            found.setdefault(path, []).append(value)
        elif found.setdefault(path, value) != value:
            flag = declaration.flags_for(name)[0]
            raise ValueError(f"{flag} is given twice; for one file, write {flag} FILE={value}")
    return found
