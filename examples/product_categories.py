"""Sort products into a shop's categories, and decide how much of that work needs no person.

The categories are in a column for each level. The products are made up. It needs pandas and the
`plot` extra, and writes its page to the file that is named, or to products.html.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import sklearn_hier as sh

LEVELS = ["department", "aisle", "shelf"]
# The words that titles use for each class. Books have no shelves, so their paths are short.
WORDS = {
    "Home": "home steel classic",
    "Home > Kitchen": "kitchen cooking dishwasher-safe",
    "Home > Kitchen > Pans": "pan skillet wok",
    "Home > Kitchen > Knives": "knife blade cleaver",
    "Home > Lighting": "light led dimmable",
    "Home > Lighting > Lamps": "lamp shade desk",
    "Home > Lighting > Bulbs": "bulb watt filament",
    "Sports": "sport outdoor steel",
    "Sports > Camping": "camping trail waterproof",
    "Sports > Camping > Tents": "tent dome shade",
    "Sports > Camping > Stoves": "stove burner cooking",
    "Sports > Cycling": "bike cycling road",
    "Sports > Cycling > Helmets": "helmet visor padded",
    "Sports > Cycling > Lights": "lamp rear led",
    "Books": "book paperback classic",
    "Books > Cookery": "recipes cooking baking",
    "Books > Travel": "guide trail atlas",
}
SHOP = sh.Hierarchy.from_delimited(WORDS, sep=" > ").with_levels(LEVELS)
PRICE_OF_A_PERSON = 2


def load(n_products: int = 6000) -> pd.DataFrame:
    """A title and the level columns. Each title has three words from its path, and a stray one."""
    rng = np.random.default_rng(0)
    leaves = [label for label in SHOP.labels if not SHOP.children(label)]
    words = {
        leaf: " ".join(WORDS[label] for label in (leaf, *SHOP.ancestors(leaf))).split()
        for leaf in leaves
    }
    strays = " ".join(WORDS.values()).split()
    labels = rng.choice(leaves, n_products)
    products = pd.DataFrame(sh.split_levels(labels), columns=LEVELS)
    products["title"] = [" ".join([*rng.choice(words[x], 3), rng.choice(strays)]) for x in labels]
    return products


def price(true: str, answer: str) -> int:
    """An answer that is right but stops early costs 1, and a wrong one 10."""
    if answer == true:
        return 0
    return 1 if answer in SHOP.ancestors(true) else 10


def main(page: str) -> None:
    train, held_out = train_test_split(load(), test_size=0.5, random_state=0)
    validation, test = train_test_split(held_out, test_size=0.5, random_state=0)

    # With its levels joined into one label, any classifier can learn a row.
    model = make_pipeline(CountVectorizer(), LogisticRegression())
    model.fit(train["title"], sh.join_levels(train[LEVELS]))
    predicted, probabilities = model.predict(test["title"]), model.predict_proba(test["title"])
    print(sh.scores_by_level(test[LEVELS], predicted, hierarchy=SHOP))

    print("\nAccepted unchecked at an accuracy of 95%, on the test set:")
    options = {"hierarchy": SHOP, "classes": model.classes_}
    for level in LEVELS:
        cut = sh.tune_referral(
            validation[LEVELS],
            y_score=model.predict_proba(validation["title"]),
            accuracy=0.95,
            depth=level,
            **options,
        )
        print(f"{level:<20}{pd.notna(cut.predict(y_score=probabilities)).mean():.0%}")

    print("\nCost for each product:")
    cost = sh.make_measure(price, name="cost", greater_is_better=False, no_answer=PRICE_OF_A_PERSON)
    policies = {
        "ask a person": [None] * len(test),
        "likeliest class": predicted,
        "least expected cost": sh.decode(probabilities, scoring=cost, **options),
    }
    for name, answers in policies.items():
        scores = sh.evaluate(test[LEVELS], answers, hierarchy=SHOP, measures=[cost])
        print(f"{name:<20}{-scores['neg_cost']:.2f}")

    report = sh.make_report(
        test[LEVELS],
        predicted,
        y_confidence=probabilities.max(axis=1),
        hierarchy=SHOP,
        ids=test.index,
        texts=test["title"],
    )
    report.save(page)
    print(f"\n{report}\n\nOpen {page} to see where the errors come from.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "products.html")
