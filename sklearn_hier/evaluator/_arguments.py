"""The command's flags, grouped by task. docs/command.md explains them at more length."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from sklearn_hier._version import __version__
from sklearn_hier.evaluator import _values as values
from sklearn_hier.evaluator._conflicts import conflict, input_files
from sklearn_hier.evaluator._values import choice, per_file, positive, separator

_SEVERAL = ("compare", "stages")  # these take -p and -b more than once
_LAYOUTS = ("rows", "long", "ranks", "scores", "pairs", "matrix", "trec")
_OF_HIERARCHIES = ("edges", "families", "levels", "paths", "prefix", "trees")
Group = Callable[[ArgumentParser, str], None]


def _spellings(short: str, name: str) -> list[str]:
    return [short, f"--{name}", f"--{name.replace('_', '-')}"]


def _files(parser: ArgumentParser, name: str) -> None:
    add, command = parser.add_argument_group("name the files").add_argument, _COMMANDS[name]
    action: Any = "append" if name in _SEVERAL else None
    add(*_spellings("-g", "ground_truth_file"), metavar="FILE", help=command.truth)
    add(
        *_spellings("-p", "prediction_file"),
        metavar="FILE",
        required=True,
        action=action,
        help=command.predictions,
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


def _output(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("choose the output").add_argument
    add("--format", choices=["text", "json", "csv", "latex", "html"], default="text")
    add("-o", "--output", metavar="FILE", help="write here, whole or not at all")
    if name == "evaluate":
        add(
            "-q",
            "--summary",
            action="count",
            default=0,
            help="no line for each document; -qq: only the overall scores",
        )
        add("-t", "--tex", action="store_true", help="add the per-class table in LaTeX")
        add(
            "--match",
            choices=["any", "set"],
            help="per class, any candidate may match (default for single truths), or whole sets",
        )
    if name == "retrieval":
        add("--per-query", action="store_true", help="also give each query's values")


def _hierarchy(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("give credit for near misses, with a hierarchy").add_argument
    add(
        "-H",
        "--hierarchy",
        metavar="FILE",
        help="a table, JSON, OBO, SKOS, NCBI, Clus or Mulan; or icd10, icd10cm or icd9",
    )
    add("--path-separator", type=separator, metavar="SEP", help="labels are paths, such as A/a")
    add("--levels", action="store_true", help="the label columns are the steps of one path")
    add("--icd", action="store_true", help="cut every ICD code to its category")
    add(
        "--unknown",
        choices=["error", "isolate", "ignore", "prefix"],
        default="error",
        help="labels outside the hierarchy: refused, top-level, dropped, or under their prefix",
    )
    add("--child-first", action="store_true", default=None, help="edges are 'child parent'")
    add("--parent-first", action="store_false", dest="child_first", help="edges are 'parent child'")
    add("--namespace", metavar="NAME", help="keep only this namespace of an OBO file")
    add("--hierarchy-type", choices=["tree", "dag"], help="how to read a Clus header")
    add("--cycles", choices=["error", "merge"], default="error", help="refuse cycles, or fuse each")
    add("--root", default="auto", help="auto, a label, or none to count a single top class too")
    if name != "stages":
        add("--titles", metavar="FILE", help="'class title' rows, shown beside the codes")


def _cutting(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("turn scores into labels").add_argument
    add(
        "--threshold",
        type=values.number,
        metavar="T",
        help="predict the labels that score T or more",
    )
    add("--top-k", type=positive, metavar="K", help="predict each document's K best labels")
    if name == "evaluate":
        add(
            "--tune-on",
            nargs=2,
            metavar=("TRUTH", "SCORES"),
            help="pick --threshold on this development set",
        )


def _measures(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("choose the measures").add_argument
    add("--metrics", type=values.names, metavar="A,B", help="by name, such as map or ndcg@10")
    if name != "retrieval":
        add(
            "--average",
            choices=["micro", "samples", "macro", "weighted"],
            help="of all that have one",
        )
        add(
            "--propagate",
            choices=["max", "sum", "fill", "none"],
            help="scores up the hierarchy; default: max",
        )


def _fields(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("get your field's table").add_argument
    add("--suite", choices=["caml", "mimic", "htc", "xmc", "mistakes", "cafa", "bioasq"])
    add("--train-counts", metavar="FILE", help="xmc: 'label count' rows, for PSP@k")
    add("--n-train", type=positive, metavar="N", help="xmc: the number of training samples")
    add("--heights", metavar="FILE", help="mistakes: 'class height' rows, in place of the tree's")
    add("--ia", metavar="FILE", help="cafa: 'term bits' rows, for the weighted figures")
    add("--known", metavar="FILE", help="cafa: 'protein term' rows that are not to be scored")
    add("--norm", choices=["cafa", "pred", "gt"], help="cafa: which proteins the means are over")
    add("--no-orphans", action="store_true", help="cafa: leave out the terms without a parent")
    add("--max-terms", type=positive, metavar="N", help="cafa: a protein's limit in a namespace")
    add("--threshold-step", type=values.step, metavar="STEP", help="cafa: default 0.01")
    if name == "evaluate":
        add("--hemkit", action="store_true", help="add BioASQ's sixteen official Task A figures")
    add("--numbering", metavar="FILE", help="bioasq: 'label number' rows, for HEMKit's measures")
    add(
        "--max-distance",
        type=values.distance,
        default=4,
        metavar="N",
        help="bioasq: HEMKit's limit (default: 4), or none",
    )


def _errors(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("find the cause of errors").add_argument
    add("--errors", action="store_true", help="add the tree of scores, blame and kinds of error")
    add("--depth", type=positive, metavar="N", help="fold the tree to this depth")
    add("--worst", type=positive, metavar="N", help="fold the tree to its worst classes")
    add("--top", type=positive, default=10, metavar="N", help="rows in each table (default: 10)")
    add("--explain", action="append", default=[], metavar="ID", help="show a document's node sets")


def _resampling(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("tell a difference from chance").add_argument
    if name != "compare":
        add("--ci", action="store_true", help="add 95%% intervals")
    add("--resamples", type=positive, default=1000, metavar="N", help="default: 1000")
    add("--seed", type=values.natural, default=0, metavar="N", help="default: 0")


def _filter(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("put a binary filter in front").add_argument
    each = "; once for all systems, or for each, or 'none'" * (name == "compare")
    action: Any = "append" if name in _SEVERAL else None
    add(
        *_spellings("-b", "binary_prediction_file"),
        metavar="FILE",
        action=action,
        help=f"docId<TAB>0 or 1; a document marked 0 gets the negative label{each}",
    )
    add("--filter-negative", metavar="CLASS", help="the class of that file that means 0")
    add("--negative-label", metavar="LABEL", help="default: other")


def _weka(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("read Weka's output").add_argument
    add("-w", "--weka", action="store_true", help="the predictions are Weka output")
    add(*_spellings("-bw", "binary_weka"), action="store_true", help="so is the file of -b")
    add("--weka-header", metavar="ARFF", help="gives full class names, and ids for a test set")


def _ranking(parser: ArgumentParser, name: str) -> None:
    add = parser.add_argument_group("score ranked lists").add_argument
    if name != "retrieval":
        add("--retrieval", action="store_true", help="the files are queries and their ranked items")
    add("--relevance-level", type=positive, metavar="N", help="the least relevant grade; default 1")
    if name == "stages":
        add("-k", type=positive, help="the final answer is the first K of the last stage's list")
        return
    add("-k", type=values.cuts, metavar="K,K", help="cut each list after this many items, or 'all'")
    add("--denominator", choices=["relevant", "k", "min"], help="of average precision")
    add("--bioasq-edition", type=positive, metavar="N", help="the official figures of that edition")
    add(
        "--input-format", choices=["bioasq", "trec", "table"], help="told from the files by default"
    )


def _reading(parser: ArgumentParser, name: str) -> None:
    title = "say how a file is read; a refusal offers these, and FILE= limits each to one file"
    add = parser.add_argument_group(title).add_argument
    layouts = partial(values.one_of, {name: name for name in (*_LAYOUTS, *_OF_HIERARCHIES)})
    add(
        "--layout",
        **per_file(layouts, "NAME"),
        help=f"{', '.join(_LAYOUTS)}; of a hierarchy: {', '.join(_OF_HIERARCHIES)}",
    )
    if name != "retrieval":
        add("--lines", action="store_true", help="no ids: aligned lines of labels between spaces")
    for role, text in (
        ("id", "the column of ids, or 'none'; in a hierarchy, that of the classes"),
        ("true", "the truth's columns of labels: a heading, a number, or a range such as 2-5"),
        ("pred", "the predictions' columns of labels"),
        ("score", "their column of scores, or one for each class"),
        ("parent", "a hierarchy's column of parents"),
    ):
        add(f"--{role}-column", **per_file(values.columns, "NAME"), help=text)
    add("--classes", **per_file(str, "LIST"), help="a file that names a matrix's columns")
    headers = {"yes": True, "no": False, "row-names": "row-names"}
    add("--header", **choice(headers), help="whether there is a header, or one as R writes it")
    add("--skip-rows", **per_file(values.natural, "N"), help="the lines of titles at the top")
    add("--delimiter", **per_file(separator, "SEP"), help="between cells")
    add("--label-separator", **per_file(separator, "SEP"), help="within a cell, or 'none'")
    marks = {meaning: meaning for meaning in ("labels", "empty", "unlabelled")}
    add("--missing-marks", **choice(marks), help="what NA, None or - means in place of a label")
    add("--blank-cells", **choice({"0": 0, "1": 1}), help="what a blank counts as among 0 and 1")
    add("--uncertain-cells", **choice({"0": 0, "1": 1}), help="what -1 counts as among 0 and 1")
    add("--encoding", **per_file(values.encoding, "NAME"), help="of text (default: utf-8)")
    add(
        "--literal-labels",
        action="store_true",
        help="accept labels that seem to be written in two ways, such as flu beside Flu",
    )


class Command(NamedTuple):
    purpose: str
    example: str
    truth: str
    predictions: str
    groups: tuple[Group, ...]


_LABELS = "docId<TAB>label; more labels, or a repeated id, make a label set"
_COMMANDS = {
    "evaluate": Command(
        "score predicted labels or scores against the truth (the default)",
        "-g truth.tsv -p predictions.tsv -H icd10 -qq",
        _LABELS,
        "labels or scores, such as docId<TAB>label1<TAB>...<TAB>labelN",
        (_hierarchy, _cutting, _measures, _fields, _errors, _resampling, _filter, _weka),
    ),
    "retrieval": Command(
        "score ranked lists: precision, recall, MAP, GMAP and nDCG",
        "-g qrels.txt -p run.txt -k 10,100",
        "BioASQ JSON, TREC qrels, or query<TAB>relevant items",
        "BioASQ JSON, a TREC run, or query<TAB>best<TAB>next...",
        (_ranking, _measures, _resampling),
    ),
    "compare": Command(
        "set systems side by side, with intervals and paired tests",
        "-g truth.tsv -p old.tsv -p new.tsv -H tree.tsv",
        _LABELS,
        "once for each system; the first is the baseline",
        (_hierarchy, _cutting, _measures, _fields, _resampling, _ranking, _filter, _weka),
    ),
    "stages": Command(
        "find the stage of a pipeline that loses the answer",
        "-g truth.tsv -p filter.tsv -p candidates.tsv -p final.tsv",
        _LABELS,
        "once for each stage, in order: labels, scores, or a filter's 0 or 1",
        (_hierarchy, _cutting, _ranking, _filter, _weka),
    ),
}


def _description(name: str | None) -> str:
    if name is not None:
        purpose, example = _COMMANDS[name][:2]
        return f"{purpose[0].upper()}{purpose[1:]}.\n\nexample:\n  sklearn-hier {name} {example}"
    entries = (
        f"  {x:<11}{y.purpose}\n{'':<13}  sklearn-hier {x} {y.example}"
        for x, y in _COMMANDS.items()
    )
    return "\n".join(
        ["subcommands, each with its own --help:", *entries, "", "The flags below are evaluate's."]
    )


def parse(argv: list[str]) -> Namespace:
    """The arguments. Without a subcommand they are evaluate's, and so is the help."""
    named = bool(argv) and argv[0] in _COMMANDS
    name = argv[0] if named else "evaluate"
    choices = "" if named else f"[{'|'.join(_COMMANDS)}] "
    parser = ArgumentParser(
        prog=f"sklearn-hier {name}" if named else "sklearn-hier",
        usage=f"%(prog)s {choices}-p FILE -g FILE [options]",
        description=_description(name if named else None),
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.register("action", None, values.Once)
    parser.add_argument("--version", action="version", version=f"sklearn-hier {__version__}")
    for group in (_files, _output, *_COMMANDS[name].groups, _reading):
        group(parser, name)
    start = Namespace(
        command=name, seen=set(), suite=None, titles=None, binary_prediction_file=None
    )
    args = parser.parse_args(argv[named:] if argv else ["--help"], start)
    args.systems, args.filters = (
        paths if isinstance(paths, list) else [paths] * (paths is not None)
        for paths in (args.prediction_file, args.binary_prediction_file)
    )
    for action in parser._actions:
        if isinstance(action, values.PerFile):
            paths = input_files(vars(args))
            try:
                setattr(args, action.dest, action.by_file(getattr(args, action.dest), paths))
            except ArgumentTypeError as error:
                parser.exit(2, f"sklearn-hier: error: {action.option_strings[0]}: {error}\n")
    if problem := conflict(vars(args)):
        parser.exit(2, f"sklearn-hier: error: {problem}\n")
    return args
