"""Ranked lists and score matrices, against pytrec_eval, scikit-learn and CAFA-evaluator."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytrec_eval
from cafaeval.evaluation import cafa_eval, evaluate_prediction
from cafaeval.graph import propagate
from cafaeval.parser import gt_parser, obo_parser, pred_parser
from sklearn.metrics import average_precision_score

import sklearn_hier as sh
from benchmarks.command import trec_run
from benchmarks.data import REFERENCE, generated_edges, generated_labels, write_obo
from benchmarks.harness import Row, against, seconds
from sklearn_hier import io


def trec_map(qrels: dict[str, Any], run: dict[str, Any]) -> float:
    values = pytrec_eval.RelevanceEvaluator(qrels, {"map"}).evaluate(run).values()
    return float(np.mean([query["map"] for query in values]))


def ranked_lists(folder: Path) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    qrels, run = {}, {}
    for query in map(str, range(10_000)):
        qrels[query] = {f"d{i}": 1 for i in rng.choice(200, 10, replace=False)}
        run[query] = dict(
            zip((f"d{i}" for i in rng.choice(200, 100, replace=False)), rng.random(100).tolist())
        )
    assert np.isclose(sh.mean_average_precision(qrels, run), trec_map(qrels, run))
    ours, peer = seconds(
        lambda: sh.mean_average_precision(qrels, run), lambda: trec_map(qrels, run), repeat=5
    )
    yield against("MAP of 10,000 queries from dicts, speed over pytrec_eval", ours, peer)

    (folder / "qrels").write_text("".join(f"{q} 0 {d} 1\n" for q in qrels for d in qrels[q]))
    (folder / "run").write_text(
        "".join(f"{q} Q0 {d} 0 {x} t\n" for q in run for d, x in run[q].items())
    )

    def peer_from_files() -> float:
        with open(folder / "qrels") as judged, open(folder / "run") as ranked:
            return trec_map(pytrec_eval.parse_qrel(judged), pytrec_eval.parse_run(ranked))

    ours, peer = seconds(
        lambda: sh.mean_average_precision(
            io.read_trec_qrels(folder / "qrels"), io.read_trec_run(folder / "run")
        ),
        peer_from_files,
        repeat=3,
    )
    yield against("MAP of 10,000 queries from files, speed over pytrec_eval", ours, peer)


def score_matrix() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    truth, scores = rng.random((10_000, 1_000)) < 0.01, rng.random((10_000, 1_000))
    truth[:, 0] = True
    ours, peer = seconds(
        lambda: sh.label_map_score(truth, scores),
        lambda: average_precision_score(truth, scores, average="samples"),
        repeat=1,
        warm=False,
    )
    yield against("MAP of a 10,000 by 1,000 matrix, speed over scikit-learn", ours, peer)


def fmax(folder: Path) -> Iterator[Row]:
    """Every one of 3,127 terms has a score for each of 581 genes."""
    if REFERENCE:
        dataset = io.load_arff(REFERENCE / "arff/clus_go/pheno_GO.test.arff")
        hierarchy, truth = dataset.hierarchy, list(dataset.target)
    else:
        hierarchy = sh.Hierarchy(generated_edges(3_128, 3, 0.4))
        truth = generated_labels(list(hierarchy.labels[1:]), 581, 5, seed=0)
    terms, genes = list(hierarchy.labels[1:]), [f"g{i}" for i in range(len(truth))]
    scores = np.random.default_rng(0).random((len(genes), len(terms))) ** 8
    obo, gold, run = str(folder / "go.obo"), str(folder / "gold"), folder / "runs/run"
    run.parent.mkdir()
    write_obo(Path(obo), hierarchy)
    Path(gold).write_text("".join(f"{gene}\t{x}\n" for gene, row in zip(genes, truth) for x in row))
    pd.DataFrame(scores, genes, terms).stack().to_csv(run, sep="\t", header=False)

    def from_files() -> float:
        labels = io.read_labels(gold)
        ids, classes, matrix = io.read_scores(run)
        y_true = [labels[gene] for gene in ids]
        return sh.fmax_score(y_true, matrix, hierarchy=io.read_hierarchy(obo), classes=classes)

    logging.disable(logging.WARNING)
    ours, peer = seconds(from_files, lambda: cafa_eval(obo, str(run.parent), gold), repeat=1)
    yield against("Exact Fmax from files, speed over cafaeval's 99 thresholds", ours, peer)

    ontologies = obo_parser(obo)
    parsed_truth = gt_parser(gold, ontologies)
    parsed, graph = pred_parser(str(run), ontologies, parsed_truth, "max"), ontologies["all"]

    def peer_from_arrays() -> None:
        propagate(parsed["all"].matrix, graph, graph.order)
        evaluate_prediction(parsed, parsed_truth, ontologies, np.arange(0.01, 1, 0.01), n_cpu=1)

    ours, peer = seconds(
        lambda: sh.fmax_score(truth, scores, hierarchy=hierarchy, classes=terms),
        peer_from_arrays,
        repeat=2,
    )
    yield against("Exact Fmax from arrays, speed over cafaeval's 99 thresholds", ours, peer)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from ranked_lists(Path(folder))
        yield from trec_run(folder, 7_000, 1_000)  # of the size of MS MARCO's
        yield from score_matrix()
        yield from fmax(Path(folder))
