"""The command line, as the keywords of a job. The flags are declared in `files/_options.py`."""

from __future__ import annotations

import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

from sklearn_hier._output import format_for
from sklearn_hier._version import __version__
from sklearn_hier.files import _values as values
from sklearn_hier.files._options import DECLARATIONS, MAIN, Declaration, input_files


class _Subcommand(NamedTuple):
    purpose: str
    example: str


_SUBCOMMANDS = {
    "evaluate": _Subcommand(
        "score predicted labels or scores against the truth (the default)",
        "truth.csv predictions.csv -H icd10",
    ),
    "retrieval": _Subcommand(
        "score ranked lists: precision, recall, MAP, GMAP and nDCG",
        "qrels.txt run.txt -k 10,100",
    ),
    "compare": _Subcommand(
        "test systems against the first (the default for several)",
        "truth.csv old.csv new.csv -H tree.csv",
    ),
    "stages": _Subcommand(
        "find the stage of a pipeline that loses the answer",
        "truth.csv filter.csv candidates.csv final.csv",
    ),
}


#: The flags that ask for a part of the full listing, which a summary lacks.
_OF_THE_LISTING = ("errors", "summary", "tex", "explain", "per_query", "hemkit")
#: The flags that --help shows. The rest are in --help-all.
_FIRST_FLAGS = (
    "hierarchy",
    "measures",
    "output",
    "id_column",
    "true_column",
    "pred_column",
    "threshold",
    "k",
    "by",
    "errors",
)


def parse(arguments: list[str]) -> tuple[str, dict[str, Any]]:
    """The job and its keywords. Without a subcommand it is evaluate, or compare for several."""
    job = arguments[0] if arguments and arguments[0] in _SUBCOMMANDS else None
    flags = arguments[1:] if job else arguments or ["--help"]
    if job is None and not {"-h", "--help", "--help-all", "--version"} & set(flags):
        # Only a parser that knows every flag can tell the files from the flags' values.
        found, _ = _parser(None, DECLARATIONS).parse_known_intermixed_args(flags)
        job = "compare" if len(getattr(found, "files", ())) > 2 else None
    names = [name for name, each in DECLARATIONS.items() if (job or "evaluate") in each.jobs]
    keywords = vars(_parser(job, names).parse_intermixed_args(flags))
    if keywords.get("output") == "-":
        del keywords["output"]
    usual_format = "text"
    if given := keywords.pop("files", None):
        keywords |= _truth_and_predictions(given, keywords)
        usual_format = "text" if keywords.keys() & set(_OF_THE_LISTING) else "summary"
    keywords.setdefault("format", format_for(keywords.get("output", "")) or usual_format)

    systems = values.named_paths(keywords.get("predictions", []))
    paths = input_files(keywords | {"predictions": [path for _, path in systems]})
    for name, given in keywords.items():
        if DECLARATIONS[name].form == "per file":
            keywords[name] = _by_file(name, given, paths)
    return job or "evaluate", {"truth": None, "predictions": []} | keywords


def _truth_and_predictions(files: list[str], keywords: dict[str, Any]) -> dict[str, Any]:
    """From the files that were given without a flag. A single one holds both."""
    if keywords.keys() & {"truth", "predictions"}:
        raise ValueError(
            f"{files[0]} has no flag before it. Give each file after -g or -p, or give neither "
            "flag: sklearn-hier TRUTH PREDICTIONS"
        )
    if len(files) == 1 and keywords.get("weka"):
        return {"predictions": files}
    return {"truth": files[0], "predictions": files[1:]}


def _parser(job: str | None, names: Collection[str], is_brief: bool = False) -> ArgumentParser:
    """A parser of the options with these names. A brief one is only for its help."""
    subcommands = "" if job else f"[{'|'.join(_SUBCOMMANDS)}] "
    parser = ArgumentParser(
        prog=f"sklearn-hier {job}" if job else "sklearn-hier",
        usage=f"%(prog)s {subcommands}TRUTH PREDICTIONS... [options]",
        description=_description(job),
        formatter_class=partial(RawDescriptionHelpFormatter, max_help_position=32),
        argument_default=SUPPRESS,
        add_help=False,
    )
    parser.add_argument("files", nargs="*", help=SUPPRESS)
    groups = {}
    for name in names:
        declaration = DECLARATIONS[name]
        title = MAIN.title if is_brief else declaration.group.title
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        groups[title].add_argument(*declaration.flags_for(name), dest=name, **_how(declaration))

    class Help(Action):
        def __call__(self, *given: Any) -> None:  # type: ignore[override]
            is_all = given[-1] == "--help-all"
            shown = names if is_all else [name for name in _FIRST_FLAGS if name in names]
            _parser(job, shown, is_brief=not is_all).print_help()
            parser.exit()

    more = parser.add_argument_group("more")
    more.add_argument("-h", "--help", action=Help, nargs=0, help="show the main flags")
    more.add_argument("--help-all", action=Help, nargs=0, help="show every flag")
    more.add_argument("--version", action="version", version=f"sklearn-hier {__version__}")
    return parser


def _description(job: str | None) -> str:
    files = (
        "This prints one screen. One file may hold both sides. For the full listing,\n"
        "give the files as -g TRUTH -p PREDICTIONS."
    )
    if job:
        purpose, example = _SUBCOMMANDS[job]
        sentence = f"{purpose[0].upper()}{purpose[1:]}."
        return f"{sentence}\n{files}\n\nexample:\n  sklearn-hier {job} {example}"
    lines = [files, "", "subcommands, each with its own --help:"]
    for name, (purpose, example) in _SUBCOMMANDS.items():
        lines += [f"  {name:<11}{purpose}", f"{'':<15}sklearn-hier {name} {example}"]
    return "\n".join(lines)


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
