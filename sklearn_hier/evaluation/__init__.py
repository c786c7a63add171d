"""The core: prepares the data once, and runs any list of measures on it.

The measures themselves are declared in ``metrics/``, beside their formulas.
"""

from sklearn_hier.evaluation._accumulator import Accumulator
from sklearn_hier.evaluation._declare import function, measure
from sklearn_hier.evaluation._defaults import (
    default_measures,
    has_label_sets,
    main_measures,
    misleading_defaults,
    truth_sizes,
)
from sklearn_hier.evaluation._evaluate import (
    Scores,
    chosen,
    data_settings,
    evaluate,
    given_outputs,
    overall_scores,
    sample_scores,
)
from sklearn_hier.evaluation._evaluator import Evaluator
from sklearn_hier.evaluation._keywords import measures_or_metrics
from sklearn_hier.evaluation._measure import (
    BESIDE_KNOWN,
    CHOSEN_LABELS,
    CHOSEN_NODES,
    LABELS,
    NODES,
    RANKED_LABELS,
    RANKED_NODES,
    RANKINGS,
    SCORED_LABELS,
    SCORED_NODES,
    SCORES,
    Measure,
    Takes,
    declared,
)
from sklearn_hier.evaluation._names import as_measures, name_of, parse_name
from sklearn_hier.evaluation._prepared import Prepared
from sklearn_hier.evaluation._signature import signature
from sklearn_hier.evaluation._suites import Entry, Suite, suite
