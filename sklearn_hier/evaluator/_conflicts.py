"""Flags that cannot be used together."""

from __future__ import annotations

import os
from typing import Any

_FILES = (
    "ground_truth_file",
    "titles",
    "hierarchy",
    "weka_header",
    "numbering",
    "ia",
    "known",
    "train_counts",
    "heights",
)
_OF_LABELS = (
    "weka",
    "binary_prediction_file",
    "icd",
    "lines",
    "levels",
    "hierarchy",
    "path_separator",
    "top_k",
    "average",
    "suite",
    "propagate",
    "ia",
    "norm",
    "train_counts",
    "heights",
)
_NOT_IN_CAFA = (
    "weka",
    "binary_prediction_file",
    "icd",
    "lines",
    "levels",
    "path_separator",
    "top_k",
    "tune_on",
    "errors",
    "explain",
    "tex",
)
_OF_THE_HIERARCHY = ("root", "cycles", "child_first", "hierarchy_type", "namespace")
_READING_FLAGS = (
    "layout",
    "id_column",
    "true_column",
    "pred_column",
    "score_column",
    "parent_column",
    "classes",
    "header",
    "skip_rows",
    "delimiter",
    "label_separator",
    "missing_marks",
    "blank_cells",
    "uncertain_cells",
)


def input_files(given: dict[str, Any]) -> list[str]:
    classes = given["classes"]
    return [
        *given["systems"],
        *given["filters"],
        *(given.get("tune_on") or ()),
        *filter(None, map(given.get, _FILES)),
        *(classes.values() if isinstance(classes, dict) else classes),
    ]


def conflict(given: dict[str, Any]) -> str | None:
    """Why the flags cannot be used together, if they cannot."""
    return _clash(given) or _idle_flag(given) or _idle_reading_flag(given)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _idle_flag(given: dict[str, Any]) -> str | None:
    """A flag that the others leave without an effect."""
    has, is_page = given.get, given["format"] == "html"
    typed = given["seen"] | ({"child_first"} if has("child_first") is not None else set())
    has_file = has("hierarchy") not in (None, "icd9", "icd10", "icd10cm")
    has_hierarchy = has("hierarchy") or has("path_separator") or has("levels")
    is_resampled = has("ci") or given["command"] == "compare"
    is_resampled = is_resampled or (is_page and given["command"] == "evaluate")
    needs = [
        (_OF_THE_HIERARCHY, has_file, "describes the file of -H"),
        (["unknown"], has_hierarchy, "needs a hierarchy: give one with -H"),
        (["resamples", "seed"], is_resampled, "only affects --ci"),
        (["depth"], has("errors") or is_page, "folds the tree of --errors"),
        (["worst"], has("errors") and not is_page, "folds the tree of --errors, but not a page's"),
        (["top"], has("errors") or is_page, "sets the length of the tables of --errors"),
    ]
    for names, is_met, reason in needs:
        for name in names:
            if name in typed and not is_met:
                return f"{_flag(name)} has no effect: it {reason}"
    return None


def _idle_reading_flag(given: dict[str, Any]) -> str | None:
    """A reading flag that names a file to which it cannot apply."""
    tuning_truth, tuning_run = given.get("tune_on") or (None, None)
    truths = {given["ground_truth_file"], given.get("known"), tuning_truth}
    runs = {*given["systems"], *given["filters"], tuning_run}
    hierarchy = {given.get("hierarchy")} - {None, "icd9"}
    files_of = {
        "true_column": truths | runs if given.get("weka") else truths,
        "pred_column": runs,
        "parent_column": hierarchy,
    }
    for name in _READING_FLAGS:
        files = files_of.get(name, {*truths, *runs, *hierarchy, given["titles"]})
        for path in given[name]:
            if path is not None and path not in files:
                return f"{_flag(name)} has no effect on {path}"
    if given["parent_column"] and not hierarchy:
        return "--parent-column has no effect: it describes the file of -H"
    return None


def _clash(given: dict[str, Any]) -> str | None:
    inputs = input_files(given)
    output, has = given["output"], given.get
    overwrites = (
        output
        and os.path.isfile(output)
        and any(os.path.isfile(path) and os.path.samefile(path, output) for path in inputs)
    )
    problems = {
        "-g is required, unless -w gives a Weka file that holds the actual classes": not has(
            "ground_truth_file"
        )
        and not has("weka"),
        "--bioasq-edition sets --denominator; give one or the other": has("bioasq_edition")
        and has("denominator"),
        "--suite is a fixed table, so it takes none of --metrics, --average and --hemkit": has(
            "suite"
        )
        and any(map(has, ("metrics", "average", "hemkit"))),
        "--known, --max-terms and --no-orphans need --suite cafa": has("suite") != "cafa"
        and any(map(has, ("known", "max_terms", "no_orphans"))),
        "--suite cafa sweeps scores, so it takes none of the flags for predicted labels": has(
            "suite"
        )
        == "cafa"
        and (any(map(has, _NOT_IN_CAFA)) or has("threshold") is not None),
        "--suite cafa sets the root, and drops unknown terms and proteins; see --no-orphans": has(
            "suite"
        )
        == "cafa"
        and (
            has("root") != "auto"
            or has("unknown") in ("isolate", "prefix")
            or has("extra") == "empty"
        ),
        "--suite cafa needs the ontology: give it with -H": has("suite") == "cafa"
        and has("hierarchy") in (None, "icd9"),
        "give -b once for all systems, or once for each: a file, or 'none'": given["command"]
        == "compare"
        and len(given["filters"]) not in (0, 1, len(given["systems"])),
        "a document that a stage lacks is what that stage lost, so it cannot be skipped": given[
            "command"
        ]
        == "stages"
        and has("missing") == "skip",
        "--train-counts and --n-train go together": bool(has("train_counts"))
        != bool(has("n_train")),
        "this --denominator needs -k": has("denominator") in ("k", "min")
        and not all(has("k") or [None]),
        "-k, --denominator, --relevance-level and --bioasq-edition need --retrieval": given[
            "command"
        ]
        == "compare"
        and not has("retrieval")
        and any(map(has, ("k", "denominator", "relevance_level", "bioasq_edition"))),
        "--retrieval takes none of the flags for labels and hierarchies": has("retrieval")
        and (any(map(has, _OF_LABELS)) or has("threshold") is not None),
        "--tune-on picks the threshold, so it takes neither --threshold nor --top-k": has("tune_on")
        and (has("threshold") is not None or has("top_k")),
        "--filter-negative describes the file of -b": has("filter_negative")
        and not has("binary_prediction_file"),
        "--numbering and --max-distance only affect --hemkit, --suite bioasq and hemkit_lca_f1": (
            has("numbering") or has("max_distance", 4) != 4
        )
        and not (
            has("hemkit") or has("suite") == "bioasq" or "hemkit_lca_f1" in str(has("metrics"))
        ),
        "only one file can come from standard input": inputs.count("-") > 1,
        f"-o would overwrite the input file {output}": overwrites,
        "-bw describes the file of -b, which is missing": has("binary_weka")
        and not has("binary_prediction_file"),
        "--weka-header needs -w or -bw": has("weka_header")
        and not (has("weka") or has("binary_weka")),
        "--lines has no ids to join Weka output by": has("lines")
        and (has("weka") or has("binary_weka")),
        "-t adds to text output; use --format latex for LaTeX alone": has("tex")
        and given["format"] not in ("text", "latex"),
    }
    return next((text for text, applies in problems.items() if applies), None)
