"""The command's flags. docs/command.md explains them at more length."""

from __future__ import annotations

import math
import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn_hier._version import __version__
from sklearn_hier.evaluator._conflicts import conflict


class _Once(Action):
    """Refuses a second value, where argparse would silently keep only the last."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, flag: Any = None
    ) -> None:
        if self.dest in args.seen:
            hint = "; to set systems side by side, use 'compare'" * (self.dest == "prediction_file")
            parser.error(f"{flag} is given twice{hint}")
        args.seen.add(self.dest)
        # argparse drops "--" even from --path-separator=--.
        setattr(args, self.dest, "--" if value == [] else value)


class _PerFile(Action):
    """Takes VALUE for all files and FILE=VALUE for one, as a dict in which None is all."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, flag: Any = None
    ) -> None:
        path, _, text = value.rpartition("=")
        given = dict(getattr(args, self.dest))
        if (path or None) in given:
            parser.error(f"{flag} is given twice; to set it for one file, write {flag} FILE={text}")
        try:
            given[path or None] = self.const(text)
        except ArgumentTypeError as error:
            parser.error(f"argument {flag}: {error}")
        setattr(args, self.dest, given)


def _per_file(convert: Callable[[str], Any], what: str) -> dict[str, Any]:
    return {"action": _PerFile, "const": convert, "default": {}, "metavar": f"[FILE=]{what}"}


def _one_of(values: dict[str, Any], text: str) -> Any:
    if text not in values:
        raise ArgumentTypeError(f"{text!r} is not one of {', '.join(values)}")
    return values[text]


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ArgumentTypeError(f"{name!r} is not a known encoding; try cp1252 or utf-16") from None
    return name


def _number(text: str) -> float:
    try:
        if not math.isnan(value := float(text)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number")


def _separator(text: str) -> str:
    if not text:
        raise ArgumentTypeError("a separator cannot be empty")
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _whole_number(least: int, text: str) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
    return int(text)


_natural, _positive = partial(_whole_number, 0), partial(_whole_number, 1)


def _distance(text: str) -> int | None:
    return None if text.lower() in ("none", "unlimited") else _positive(text)


def _cuts(text: str) -> list[int | None]:
    return list(dict.fromkeys(None if x == "all" else _positive(x) for x in _names(text) or [""]))


def _step(text: str) -> float:
    if not 1e-5 <= _number(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not between 0.00001 and 1")
    return float(text)


def _names(text: str) -> list[str]:
    """The names between commas. Those inside brackets belong to a name's parameters."""
    names = map(str.strip, re.findall(r"(?:[^,(]|\([^()]*\)?)+", text))
    return list(dict.fromkeys(filter(None, names)))


def _add_common(
    parser: ArgumentParser, predictions: str, truth: str, several_systems: bool = False
) -> None:
    add = parser.add_argument_group("files").add_argument
    add(
        "-p",
        "--prediction_file",
        "--prediction-file",
        metavar="FILE",
        required=True,
        action="append" if several_systems else _Once,
        help=predictions,
    )
    add(
        "-g",
        "--ground_truth_file",
        "--ground-truth-file",
        metavar="FILE",
        help=truth,
    )
    add(
        "--missing",
        choices=["empty", "skip"],
        default="empty",
        help="true entries without a prediction count as misses (default), or are left out",
    )
    add(
        "--extra",
        choices=["error", "skip", "empty"],
        help="predictions without a truth; default: error, but skip for ranked lists",
    )
    add = parser.add_argument_group(
        "reading, where a file is not recognised by itself"
    ).add_argument
    layouts = {
        name: name for name in ("rows", "long", "ranks", "scores", "pairs", "matrix", "trec")
    }
    add("--layout", **_per_file(partial(_one_of, layouts), "NAME"), help=", ".join(layouts))
    for role, text in (
        ("id", "the column of ids"),
        ("true", "the truth's columns of labels"),
        ("pred", "the predictions' columns of labels"),
        ("score", "their column of scores, or one for each class"),
    ):
        add(f"--{role}-column", action="append", default=[], metavar="NAME", help=text)
    add("--classes", metavar="FILE", help="the names of a matrix's columns, one a line")
    answers = partial(_one_of, {"yes": True, "no": False})
    add("--header", **_per_file(answers, "yes|no"), help="whether there is a header row")
    add("--delimiter", type=_separator, help="between cells; chosen from the file by default")
    add("--label-separator", type=_separator, metavar="SEP", help="between labels in one cell")
    add("--encoding", **_per_file(_encoding, "NAME"), help="of the input files (default: utf-8)")
    add(
        "--literal-labels",
        action="store_true",
        help="accept labels that seem to be written in two ways, such as flu beside Flu",
    )
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="FILE", help="write here, whole or not at all")
    add("--format", choices=["text", "json", "csv", "latex", "html"], default="text")
    add = parser.add_argument_group("resampling").add_argument
    if not several_systems:
        add("--ci", action="store_true", help="add 95%% intervals")
    add("--resamples", type=_positive, default=1000, metavar="N", help="default: 1000")
    add("--seed", type=_natural, default=0, metavar="N", help="default: 0")


def _add_classification(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add("-w", "--weka", action="store_true", help="the predictions are Weka output")
    add("--weka-header", metavar="ARFF", help="gives full class names, and ids for a test set")
    add(
        "-b",
        "--binary_prediction_file",
        "--binary-prediction-file",
        metavar="FILE",
        help="docId<TAB>0 or 1; a document marked 0 gets the negative label",
    )
    add(
        "-bw",
        "--binary_weka",
        "--binary-weka",
        action="store_true",
        help="that file is Weka output",
    )
    add("--filter-negative", metavar="CLASS", help="the class of that file that means 0")
    add("--negative-label", metavar="LABEL", help="default: other")
    add("--icd", action="store_true", help="cut every ICD code to its category")
    add("--lines", action="store_true", help="no ids: aligned lines of labels between spaces")
    add("--levels", action="store_true", help="the label columns are the steps of one path")
    add = parser.add_argument_group("measures").add_argument
    add("--threshold", type=_number, metavar="T", help="predict the labels that score T or more")
    add("--top-k", type=_positive, metavar="K", help="predict each document's K best labels")
    add("--average", choices=["micro", "samples", "macro", "weighted"], help="of all that have one")
    add("--metrics", type=_names, metavar="A,B", help="the overall measures, by scorer name")
    add(
        "--propagate",
        choices=["max", "sum", "fill", "none"],
        help="scores up the hierarchy; default: max",
    )

    add = parser.add_argument_group("one field's table").add_argument
    add("--suite", choices=["caml", "mimic", "htc", "xmc", "mistakes", "cafa", "bioasq"])
    add("--train-counts", metavar="FILE", help="xmc: 'label count' rows, for PSP@k")
    add("--n-train", type=_positive, metavar="N", help="xmc: the number of training samples")
    add("--heights", metavar="FILE", help="mistakes: 'class height' rows, in place of the tree's")
    add("--ia", metavar="FILE", help="cafa: 'term bits' rows, for the weighted figures")
    add("--known", metavar="FILE", help="cafa: 'protein term' rows that are not to be scored")
    add("--norm", choices=["cafa", "pred", "gt"], help="cafa: which proteins the means are over")
    add("--no-orphans", action="store_true", help="cafa: leave out the terms without a parent")
    add("--max-terms", type=_positive, metavar="N", help="cafa: a protein's limit in a namespace")
    add("--threshold-step", type=_step, metavar="STEP", help="cafa: default 0.01")
    add = parser.add_argument_group("hierarchy").add_argument
    add(
        "-H",
        "--hierarchy",
        metavar="FILE",
        help="edges, OBO, SKOS, NCBI, MeSH, Clus or Mulan; or icd10, icd10cm or icd9",
    )
    add("--child-first", action="store_true", default=None, help="edges are 'child parent'")
    add("--parent-first", action="store_false", dest="child_first", help="edges are 'parent child'")
    add("--path-separator", type=_separator, metavar="SEP", help="labels are paths, such as A/a")
    add("--namespace", metavar="NAME", help="keep only this namespace of an OBO file")
    add("--hierarchy-type", choices=["tree", "dag"], help="how to read a Clus header")
    add("--cycles", choices=["error", "merge"], default="error")
    add("--root", default="auto", help="auto, a label, or none to count a single top class too")
    add(
        "--unknown",
        choices=["error", "isolate", "ignore", "prefix"],
        default="error",
        help="labels outside the hierarchy: refused, top-level, dropped, or under their prefix",
    )
    add("--numbering", metavar="FILE", help="'label number' rows, for HEMKit's measures")
    add(
        "--max-distance",
        type=_distance,
        default=4,
        metavar="N",
        help="HEMKit's limit (default: 4), or none",
    )


def _add_evaluate(parser: ArgumentParser) -> None:
    _add_common(
        parser,
        "labels or scores, such as docId<TAB>label1<TAB>...<TAB>labelN",
        "docId<TAB>label; more labels, or a repeated id, make a label set",
    )
    _add_classification(parser)
    parser.add_argument(
        "--tune-on",
        nargs=2,
        metavar=("TRUTH", "SCORES"),
        help="pick --threshold on this development set",
    )
    add = parser.add_argument_group("report").add_argument
    add("-q", "--summary", action="store_true", help="leave out the per-document lines")
    add("--hemkit", action="store_true", help="add BioASQ's sixteen official Task A figures")
    add("-t", "--tex", action="store_true", help="add the per-class table in LaTeX")
    add(
        "--match",
        choices=["any", "set"],
        help="per class, any candidate may match (default for single truths), or whole sets",
    )
    add = parser.add_argument_group("error analysis").add_argument
    add("--errors", action="store_true", help="add the tree of scores, blame and kinds of error")
    add("--depth", type=_positive, metavar="N", help="fold the tree to this depth")
    add("--worst", type=_positive, metavar="N", help="fold the tree to its worst classes")
    add("--top", type=_positive, default=10, metavar="N", help="rows in each table (default: 10)")
    add("--explain", action="append", default=[], metavar="ID", help="show a document's node sets")


def _add_ranking(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("ranked lists").add_argument
    add("-k", type=_cuts, metavar="K,K", help="cut each list after this many items, or 'all'")
    add("--denominator", choices=["relevant", "k", "min"], help="of average precision")
    add(
        "--relevance-level",
        type=_positive,
        metavar="N",
        help="the least relevant grade; default 1",
    )
    add(
        "--bioasq-edition", type=_positive, metavar="N", help="the official figures of that edition"
    )
    add(
        "--input-format", choices=["bioasq", "trec", "table"], help="told from the files by default"
    )


def _add_retrieval(parser: ArgumentParser) -> None:
    _add_common(
        parser,
        "BioASQ JSON, a TREC run, or query<TAB>best<TAB>next...",
        "BioASQ JSON, TREC qrels, or query<TAB>relevant items",
    )
    _add_ranking(parser)
    parser.add_argument("--metrics", type=_names, metavar="A,B", help="such as map,ndcg@10")
    parser.add_argument("--per-query", action="store_true", help="also give each query's values")


def _add_compare(parser: ArgumentParser) -> None:
    _add_common(parser, "once for each system; the first is the baseline", "the truth", True)
    _add_classification(parser)
    parser.add_argument("--retrieval", action="store_true", help="the systems are ranked lists")
    _add_ranking(parser)


_COMMANDS = {
    "evaluate": (_add_evaluate, "score predicted labels against true ones (the default)"),
    "retrieval": (_add_retrieval, "score ranked lists: precision, recall, F, MAP and GMAP"),
    "compare": (_add_compare, "set systems side by side, with intervals and paired tests"),
}


def parse(argv: list[str]) -> Namespace:
    """The arguments. Without a subcommand they are evaluate's, and so is the help."""
    named = bool(argv) and argv[0] in _COMMANDS
    command = argv[0] if named else "evaluate"
    add_flags, purpose = _COMMANDS[command]
    others = "; ".join(f"'{name}': {entry[1]}" for name, entry in _COMMANDS.items())
    choices = "" if named else f"[{'|'.join(_COMMANDS)}] "
    parser = ArgumentParser(
        prog=f"sklearn-hier {command}" if named else "sklearn-hier",
        usage=f"%(prog)s {choices}-p FILE -g FILE [options]",
        description=f"{purpose[0].upper()}{purpose[1:]}." if named else f"Subcommands: {others}.",
    )
    parser.register("action", None, _Once)
    parser.add_argument("--version", action="version", version=f"sklearn-hier {__version__}")
    add_flags(parser)
    args = parser.parse_args(
        argv[named:] if argv else ["--help"], Namespace(command=command, seen=set())
    )
    predictions = args.prediction_file
    args.systems = predictions if isinstance(predictions, list) else [predictions]
    if problem := conflict(vars(args)):
        parser.error(problem)
    return args
