"""Set a language model's answers beside those of a trained classifier, on the demo's task.

No language model is called. Its answers are made up to have the usual faults: titles in place of
codes, odd letter case, and codes that do not exist. The real codes and titles are the World Health
Organization's, from the simple-icd-10 package.
"""

import random

from icd10_demo import load, make_model

import sklearn_hier as sh

MEASURES = ["flat_f1", "lca_f1", "neg_unknown_rate"]


def made_up_answers(blocks: list[str], icd: sh.Hierarchy, seed: int) -> list[str]:
    rng, answers = random.Random(seed), []
    for block in blocks:
        title = icd.title(block) or block
        sibling = rng.choice(icd.children(icd.parents(block)[0]))
        invented = rng.choice([f"{block[0]}99-{block[0]}100", "Other diseases, not sure"])
        ways = [block, title, title.upper(), sibling, invented]
        answers += rng.choices(ways, weights=[45, 20, 5, 20, 10])
    return answers


def main() -> None:
    _, _, train_titles, test_titles, train_blocks, test_blocks = load()
    # A block and its only category can share a title, which would then stand for the category.
    # Our answers are blocks, so we say so first.
    icd = sh.Hierarchy.icd10()
    of_blocks = {title: block for block, title in icd.titles(set(train_blocks)).items()}
    named = icd.with_spellings(of_blocks, titles=True, ignore_case=True)
    options = {"hierarchy": named, "handle_unknown": "penalize"}

    runs = [made_up_answers(test_blocks, icd, seed) for seed in range(3)]
    unknown = sh.evaluate(test_blocks, runs[0], measures=MEASURES, **options).unknown
    print(f"{unknown.total()} answers are no class. The commonest: {unknown.most_common(3)}\n")

    classifier = make_model(alpha=0.01).fit(train_titles, train_blocks)
    systems = {"classifier": classifier.predict(test_titles), "language model": {"runs": runs}}
    print(sh.compare(test_blocks, systems, metrics=MEASURES, **options))


if __name__ == "__main__":
    main()
