from ._cut import cut_scores as cut_scores
from ._cut import first_labels as first_labels
from ._cut import negative_rows as negative_rows
from ._decode import decode as decode
from ._tune import tune_threshold as tune_threshold
from .referral import TunedReferral as TunedReferral
from .referral import referral_by_level as referral_by_level
from .referral import tune_referral as tune_referral
