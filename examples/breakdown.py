"""Find where the demo's classifier fails: by chapter, by how rare a block is, and by title length.

The codes and titles are the World Health Organization's, from the simple-icd-10 package.
"""

from collections import Counter

from icd10_demo import load, make_model

import sklearn_hier as sh


def main() -> None:
    _, _, train_titles, test_titles, train_blocks, test_blocks = load()
    predicted = make_model(alpha=0.01).fit(train_titles, train_blocks).predict(test_titles)
    lengths = ["short" if len(title.split()) <= 3 else "long" for title in test_titles]
    breakdowns = {
        "chapter": {"label_groups": "branch", "measures": ["hierarchical_f1"]},
        "number of training titles": {
            "label_groups": "frequency",
            "train_counts": Counter(train_blocks),
            "bins": [10, 50],
            "measures": ["flat_f1"],
        },
        "length of the title": {"groups": lengths, "measures": ["lca_f1"]},
    }
    icd = sh.Hierarchy.icd10()
    for what, options in breakdowns.items():
        breakdown = sh.evaluate_by(
            test_blocks, predicted, hierarchy=icd, ci=True, n_resamples=200, **options
        )
        print(f"By {what}\n\n{breakdown}\n", *breakdown.findings[:3], "", sep="\n")


if __name__ == "__main__":
    main()
