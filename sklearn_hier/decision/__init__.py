"""Rules that turn scores into predicted labels."""

from sklearn_hier.decision._cut import cut_scores as cut_scores
from sklearn_hier.decision._cut import first_labels as first_labels
