"""Picks the threshold on a development set."""

from __future__ import annotations

import filecmp
import os
from dataclasses import replace
from typing import Any, NamedTuple

from sklearn_hier.decision._goal import goal_of
from sklearn_hier.decision._tune import tuned
from sklearn_hier.evaluation import parse_name
from sklearn_hier.files._documents import load_documents
from sklearn_hier.files._measures import check_needs_no_hierarchy, evaluator_of
from sklearn_hier.files._options import Options
from sklearn_hier.files._readings import Readings
from sklearn_hier.files._side_files import chosen_labels
from sklearn_hier.io._advice import option


class Tuning(NamedTuple):
    measure: str
    threshold: float
    score: float  # on the development set
    readings: Readings


def tune(options: Options, truth: str, scores: str) -> Tuning:
    for path, scored in ((truth, options.truth), (scores, options.predictions[0])):
        are_files = scored is not None and os.path.isfile(path) and os.path.isfile(scored)
        if are_files and filecmp.cmp(path, str(scored), shallow=False):
            raise ValueError(
                f"{path}, of {option('tune_on')}, is the same as {scored}, which is being scored, "
                "so the scores would be too high. Give a development set."
            )
    on_development = replace(options, truth=truth, predictions=[scores], binary_prediction_file=[])
    documents = load_documents(replace(on_development, by=None))
    if "y_score" not in documents.outputs:
        layout = documents.readings.layouts[1]
        raise ValueError(
            f"{option('tune_on')} needs scores, but the layout of {scores} is {layout}."
        )
    if documents.hierarchy is None and not documents.cycle:
        check_needs_no_hierarchy(options)
    of_labels = [x for x in options.measures or () if parse_name(x)[0].takes.output == "y_pred"]
    by_default = "flat_f1" if documents.hierarchy is None else "hierarchical_f1"
    measure = of_labels[0] if of_labels else by_default
    params: dict[str, Any] = {"coarse_truth": True} if options.coarse_truth else {}
    if options.labels:
        params["labels"] = chosen_labels(options, documents)
    goal = goal_of(evaluator_of([measure], options, documents.hierarchy, **params), {})
    result = tuned(goal, documents.y_true, documents.outputs["y_score"][0])
    return Tuning(measure, result.threshold, result.score, documents.readings)
