"""The one list of texts that stand for "no value", in files and in arrays alike."""

#: The marks that people also use as the name of a class.
WORDLIKE_MARKS = ("-", "NA", "N/A", "None", "null")
# As spreadsheets, pandas and databases write an empty cell.
_PRINTED = ("#N/A", "<NA>", "nan", "NaN", "NULL", "\\N")
# A taxonomic lineage keeps the prefix of a rank that it cannot name, as in "g__Bacillus; s__".
_BARE_RANKS = tuple(f"{rank}__" for rank in "dkpcofgst")

#: A mark that the hierarchy has is a class instead.
MISSING_MARKS = frozenset(("", *WORDLIKE_MARKS, *_PRINTED, *_BARE_RANKS))
