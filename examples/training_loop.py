"""Score each epoch of a training loop, a batch at a time, with class ids as a network has them."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split

from sklearn_hier import Accumulator, Hierarchy

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SHAPES = Hierarchy.from_children(
    {
        "looped": ["zero", "six", "eight", "nine"],
        "straight": ["one", "four", "seven"],
        "curved": ["two", "three", "five"],
    }
)

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, random_state=0)
model = SGDClassifier("log_loss", random_state=0)
validation = Accumulator(["lca_f1", "neg_distance@3"], hierarchy=SHAPES, id2label=NAMES)

for epoch in range(3):
    for rows in np.array_split(np.arange(len(X_train)), 40):
        model.partial_fit(X_train[rows], y_train[rows], classes=np.arange(10))
    for rows in np.array_split(np.arange(len(X_test)), 14):
        logits = model.decision_function(X_test[rows])
        validation.update(y_test[rows], logits.argmax(axis=1), y_score=logits)
    print(f"epoch {epoch}:", validation.compute())
    validation.reset()
