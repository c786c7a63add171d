from . import exceptions as exceptions
from . import files as files
from . import io as io
from . import plot as plot
from ._version import __version__ as __version__
from .comparison import compare as compare
from .comparison import evaluate_by as evaluate_by
from .decision import decode as decode
from .decision import tune_referral as tune_referral
from .decision import tune_threshold as tune_threshold
from .evaluation import Accumulator as Accumulator
from .evaluation import evaluate as evaluate
from .evaluation import sample_scores as sample_scores
from .exceptions import FileFormatError as FileFormatError
from .exceptions import HierarchyError as HierarchyError
from .exceptions import LimitError as LimitError
from .exceptions import UnknownLabelError as UnknownLabelError
from .hierarchy import Hierarchy as Hierarchy
from .inspection import error_analysis as error_analysis
from .inspection import explain_sample as explain_sample
from .inspection import hierarchical_classification_report as hierarchical_classification_report
from .inspection import scores_by_level as scores_by_level
from .inspection import stage_analysis as stage_analysis
from .metrics.accretion import information_accretion as information_accretion
from .metrics.average_precision import (
    hierarchical_average_precision_score as hierarchical_average_precision_score,
)
from .metrics.bioasq import bioasq_flat_scores as bioasq_flat_scores
from .metrics.calibration import brier_loss as brier_loss
from .metrics.calibration import expected_calibration_error as expected_calibration_error
from .metrics.calibration import label_log_loss as label_log_loss
from .metrics.cophe import cophe_f1_score as cophe_f1_score
from .metrics.cophe import cophe_precision_score as cophe_precision_score
from .metrics.cophe import cophe_recall_score as cophe_recall_score
from .metrics.curves import fmax_micro_score as fmax_micro_score
from .metrics.curves import fmax_score as fmax_score
from .metrics.curves import (
    hierarchical_precision_recall_curve as hierarchical_precision_recall_curve,
)
from .metrics.curves import smin_loss as smin_loss
from .metrics.distance import distance_at_k as distance_at_k
from .metrics.distance import mistake_severity as mistake_severity
from .metrics.distance import tree_distance as tree_distance
from .metrics.flat import any_correct_score as any_correct_score
from .metrics.flat import exact_match_score as exact_match_score
from .metrics.flat import flat_f1_score as flat_f1_score
from .metrics.flat import flat_precision_recall_fscore as flat_precision_recall_fscore
from .metrics.flat import flat_precision_score as flat_precision_score
from .metrics.flat import flat_recall_score as flat_recall_score
from .metrics.hemkit import hemkit_lca_f1_score as hemkit_lca_f1_score
from .metrics.hemkit import hemkit_scores as hemkit_scores
from .metrics.hierarchical import constrained_f1_score as constrained_f1_score
from .metrics.hierarchical import hierarchical_counts as hierarchical_counts
from .metrics.hierarchical import hierarchical_f1_score as hierarchical_f1_score
from .metrics.hierarchical import hierarchical_fbeta_score as hierarchical_fbeta_score
from .metrics.hierarchical import (
    hierarchical_precision_recall_fscore as hierarchical_precision_recall_fscore,
)
from .metrics.hierarchical import hierarchical_precision_score as hierarchical_precision_score
from .metrics.hierarchical import hierarchical_recall_score as hierarchical_recall_score
from .metrics.icm import icm_norm_score as icm_norm_score
from .metrics.icm import icm_score as icm_score
from .metrics.lca import lca_counts as lca_counts
from .metrics.lca import lca_f1_score as lca_f1_score
from .metrics.lca import lca_fbeta_score as lca_fbeta_score
from .metrics.lca import lca_precision_recall_fscore as lca_precision_recall_fscore
from .metrics.lca import lca_precision_score as lca_precision_score
from .metrics.lca import lca_recall_score as lca_recall_score
from .metrics.own import make_measure as make_measure
from .metrics.retrieval import geometric_mean_average_precision as geometric_mean_average_precision
from .metrics.retrieval import label_gmap_score as label_gmap_score
from .metrics.retrieval import label_map_score as label_map_score
from .metrics.retrieval import mean_average_precision as mean_average_precision
from .metrics.retrieval import mean_ndcg as mean_ndcg
from .metrics.retrieval import mean_reciprocal_rank as mean_reciprocal_rank
from .metrics.retrieval import precision_at_k as precision_at_k
from .metrics.retrieval import retrieval_per_query as retrieval_per_query
from .metrics.retrieval import (
    retrieval_precision_recall_fscore as retrieval_precision_recall_fscore,
)
from .metrics.roc import label_roc_auc_score as label_roc_auc_score
from .metrics.top_k import f1_at_k_score as f1_at_k_score
from .metrics.top_k import label_ndcg_score as label_ndcg_score
from .metrics.top_k import precision_at_k_score as precision_at_k_score
from .metrics.top_k import psndcg_at_k_score as psndcg_at_k_score
from .metrics.top_k import psp_at_k_score as psp_at_k_score
from .metrics.top_k import r_precision_score as r_precision_score
from .metrics.top_k import recall_at_k_score as recall_at_k_score
from .metrics.unknown import unknown_rate as unknown_rate
from .metrics.violation import violation_rate as violation_rate
from .model_selection import HierarchicalConformalClassifier as HierarchicalConformalClassifier
from .model_selection import HierarchicalDecoder as HierarchicalDecoder
from .model_selection import HierarchicalStratifiedKFold as HierarchicalStratifiedKFold
from .model_selection import HierarchicalThresholdClassifierCV as HierarchicalThresholdClassifierCV
from .preprocessing import HierarchicalLabelBinarizer as HierarchicalLabelBinarizer
from .preprocessing import join_levels as join_levels
from .preprocessing import split_levels as split_levels
from .report._make import make_report as make_report
from .scorers import get_multimetric_scorer as get_multimetric_scorer
from .scorers import get_scorer as get_scorer
from .scorers import get_scorer_names as get_scorer_names
from .scorers import get_scorers as get_scorers
