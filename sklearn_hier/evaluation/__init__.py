"""The core: prepares the data once, and runs any list of measures on it.

The measures themselves are declared in ``metrics/``, beside their formulas.
"""

from sklearn_hier.evaluation._accumulator import Accumulator
from sklearn_hier.evaluation._declare import function, measure
from sklearn_hier.evaluation._evaluate import Scores, default_measures, evaluate, has_label_sets
from sklearn_hier.evaluation._evaluator import Evaluator, Prepared
from sklearn_hier.evaluation._measure import (
    LABELS,
    NODES,
    RANKINGS,
    SCORED_LABELS,
    SCORED_NODES,
    Measure,
    declared,
)
from sklearn_hier.evaluation._names import parse_name
from sklearn_hier.evaluation._signature import signature
