"""Picks --threshold on a development set."""

from __future__ import annotations

import filecmp
import os
from argparse import Namespace

from sklearn_hier.decision._goal import goal_of
from sklearn_hier.decision._tune import tuned
from sklearn_hier.evaluation import parse_name
from sklearn_hier.evaluator._documents import load_documents
from sklearn_hier.evaluator._measures import evaluator_of
from sklearn_hier.evaluator._readings import Readings


def tuned_threshold(args: Namespace) -> tuple[str, float, float, Readings]:
    """The measure that is tuned, the best threshold, its score, and how the files were read."""
    for path, scored in zip(args.tune_on, (args.ground_truth_file, args.prediction_file)):
        are_files = scored and os.path.isfile(path) and os.path.isfile(scored)
        if are_files and filecmp.cmp(path, scored, shallow=False):
            raise ValueError(
                f"--tune-on {path} is the same as {scored}, which is being scored, so the scores "
                "would be too high. Give a development set."
            )
    truth, scores = args.tune_on
    files = {"ground_truth_file": truth, "systems": [scores], "filters": []}
    docs = load_documents(Namespace(**vars(args) | files))
    if "y_score" not in docs.outputs:
        raise ValueError(
            f"--tune-on needs scores, but the layout of {scores} is {docs.readings.layouts[1]}."
        )
    names = [x for x in args.metrics or () if parse_name(x)[0].takes.output == "y_pred"]
    name = names[0] if names else "flat_f1" if docs.hierarchy is None else "hierarchical_f1"
    goal = goal_of(evaluator_of([name], args, docs.hierarchy), {})
    result = tuned(goal, docs.y_true, docs.outputs["y_score"][0])
    return name, result.threshold, result.score, docs.readings
