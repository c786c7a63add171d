from ._cut import cut_scores as cut_scores
from ._cut import first_labels as first_labels
from ._decode import decode as decode
from ._filter import negative_rows as negative_rows
from ._tune import tune_threshold as tune_threshold
