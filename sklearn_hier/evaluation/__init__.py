"""The core: prepares the data once, and runs any list of measures on it.

The measures themselves are declared in ``metrics/``, beside their formulas.
"""

from sklearn_hier.evaluation._accumulator import Accumulator
from sklearn_hier.evaluation._declare import function, measure
from sklearn_hier.evaluation._evaluate import (
    Scores,
    chosen,
    data_settings,
    default_measures,
    evaluate,
    given_outputs,
    has_label_sets,
    main_measures,
    misleading_defaults,
    overall_scores,
    sample_scores,
    signature,
    truth_sizes,
)
from sklearn_hier.evaluation._evaluator import Evaluator, Prepared, measures_or_metrics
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
    Entry,
    Measure,
    Suite,
    Takes,
    as_measures,
    declared,
    name_of,
    parse_name,
    suite,
)
