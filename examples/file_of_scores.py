"""Read saved scores, line them up with the truth by id, and score them before and after a cut."""

from pathlib import Path

from sklearn_hier import evaluate, io, stage_analysis

FILES = Path(__file__).parent / "files"

hierarchy = io.read_hierarchy(FILES / "hierarchy.tsv").with_leaves({"other": None})
scored_ids, classes, matrix = io.read_scores(FILES / "scores.tsv")
rows = {
    id_: {label: score for label, score in zip(classes, row) if score}
    for id_, row in zip(scored_ids, matrix.toarray().tolist())
}
ids, y_true, y_score = io.join_by_id(io.read_labels(FILES / "truth.tsv"), rows)
y_pred = [{label for label in row if row[label] >= 0.5} for row in y_score]

names = ["precision@1", "fmax", "lca_f1"]
print(evaluate(y_true, y_pred, y_score=y_score, measures=names, hierarchy=hierarchy), "\n")
print(stage_analysis(y_true, {"model": y_score, "threshold": y_pred}, ids=ids))
