"""Size limits. docs/limits.md lists them for users."""

from sklearn_hier.exceptions import LimitError

NODES = 5_000_000
EDGES = 10_000_000
DEPTH = 10_000
ANCESTOR_PAIRS = 100_000_000
LCA_LABELS = 50_000
LCA_ANCESTOR_PAIRS = 4_000_000
SOLVER_VARIABLES = 200_000
SOLVER_WORK = 600_000_000
HEMKIT_PATHS = 2_000_000
HEMKIT_LINKS = 500_000
FILE_BYTES = 2_000_000_000
FILE_ROWS = 50_000_000
FILE_CELLS = 250_000_000
ARFF_VALUES = 500_000_000
SCORE_CELLS = 250_000_000
OWN_PAIRS = 50_000_000

#: Stored entries in one block of rows. Not a limit on input: it bounds working memory.
BLOCK_ENTRIES = 250_000
#: Likewise for decoding, which gains from longer runs of rows.
DECODING_ENTRIES = 24_000_000


def check(count: float, limit: int, what: str, mend: str) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise LimitError(f"Too many {what}: the limit is {limit:,}. {mend}")
