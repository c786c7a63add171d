"""Predict the ICD-10 block of a code from its WHO title, tuned on LCA-F.

The codes and titles are the World Health Organization's, from the simple-icd-10 package.
"""

import sys
from pathlib import Path

import simple_icd_10 as icd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline

from sklearn_hier import get_multimetric_scorer, make_report

MEASURES = ["flat_f1", "hierarchical_f1", "lca_f1"]


def load() -> list[list[str]]:
    """Codes, titles and blocks, each as a training list and a test list."""
    codes = [code for code in icd.get_all_codes() if icd.is_category_or_subcategory(code)]
    titles = [icd.get_description(code) for code in codes]
    blocks = [next(filter(icd.is_block, icd.get_ancestors(code))) for code in codes]
    return train_test_split(codes, titles, blocks, test_size=0.25, random_state=0)


def make_model(alpha: float = 1.0) -> Pipeline:
    return Pipeline([("words", TfidfVectorizer()), ("bayes", MultinomialNB(alpha=alpha))])


def save(path: Path, codes: list[str], blocks: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [("id", "label"), *zip(codes, blocks)]
    path.write_text("".join(f"{code}\t{block}\n" for code, block in rows))


def main(folder: Path) -> None:
    _, test_codes, train_titles, test_titles, train_blocks, test_blocks = load()
    scorer = get_multimetric_scorer(MEASURES, hierarchy="icd10")
    search = GridSearchCV(
        make_model(),
        {"bayes__alpha": [0.003, 0.01, 0.1, 1.0]},
        scoring=scorer,
        refit="lca_f1",
        cv=KFold(3, shuffle=True, random_state=0),
        error_score="raise",
    )
    print(f"Tuning on {len(train_titles):,} titles in {len(set(train_blocks))} blocks.\n")
    search.fit(train_titles, train_blocks)

    def show(title: str, scores: list[float]) -> None:
        print(f"{title:<24}" + "".join(f"{score:>17.4f}" for score in scores))

    print(f"{'':<24}" + "".join(f"{name:>17}" for name in MEASURES))
    for i, params in enumerate(search.cv_results_["params"]):
        scores = [search.cv_results_[f"mean_test_{name}"][i] for name in MEASURES]
        show(
            f"alpha={params['bayes__alpha']}" + (" (best)" if i == search.best_index_ else ""),
            scores,
        )
    show("best, on the test set", list(scorer(search, test_titles, test_blocks).values()))

    predicted = search.predict(test_titles)
    save(folder / "truth.tsv", test_codes, test_blocks)
    save(folder / "tuned.tsv", test_codes, predicted)
    report = make_report(
        test_blocks, predicted, hierarchy="icd10", ids=test_codes, texts=test_titles
    )
    report.save(folder / "report.html")
    print(f"\n{report}\n")
    print(f"Open {folder}/report.html to see where the errors come from. For the same summary, run")
    print(f"    sklearn-hier {folder}/truth.tsv {folder}/tuned.tsv -H icd10")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "build/demo"))
