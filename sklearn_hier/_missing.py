"""The one list of texts that stand for "no value", in files and in arrays alike."""

# As spreadsheets, R, pandas, Python and databases write an empty cell.
_WORDS = ("-", "NA", "N/A", "#N/A", "<NA>", "nan", "NaN", "NULL", "null", "None", "\\N")
# A taxonomic lineage keeps the prefix of a rank that it cannot name, as in "g__Bacillus; s__".
_BARE_RANKS = tuple(f"{rank}__" for rank in "dkpcofgst")

MISSING_MARKS = frozenset(("", *_WORDS, *_BARE_RANKS))


def is_missing_mark(text: str) -> bool:
    """Whether a text stands for no value. A mark that the hierarchy has is a class instead."""
    return text.strip() in MISSING_MARKS
