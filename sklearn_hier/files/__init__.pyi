from ._jobs import Report as Report
from ._jobs import compare as compare
from ._jobs import evaluate as evaluate
from ._jobs import retrieval as retrieval
from ._jobs import stages as stages
