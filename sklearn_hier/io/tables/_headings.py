"""The usual headings of each role.

The lists are short and closed. A longer one would read a few more files unasked, and would sooner
or later give a column a wrong role.
"""

from __future__ import annotations

import re
from functools import lru_cache

_LABEL = "label|class|code|tag|term|categor(y|ie)|diagnos[ie]s|item|candidate"
_OF_A_SIDE = rf"({_LABEL}|l|level|lvl)?e?s?"
_HEADINGS = {
    "id": r"(doc|document|sample|record|report|instance|article|case|patient|item|query|question)?"
    r"ids?|doc|docno|document|identifier|pmids?|qid|query|file|filename",
    "index": "index|unnamed",
    "label": rf"({_LABEL}|y|top|meshmajor)e?s?",
    "true": rf"y?(true|gold|actual|expected|groundtruth|truth|target|reference){_OF_A_SIDE}"
    rf"|({_LABEL})e?s?(true|gold)",
    "pred": rf"y?(pred|predicted|prediction|hat){_OF_A_SIDE}|({_LABEL})e?s?pred(icted)?",
    "score": r".*(score|prob|proba|probabilit(y|ie)|conf|confidence|logit|margin|similarity)s?"
    r"|rel|relevance|grade",
    "query": "qid|query|queryid|questionid",
    "rank": "rank|ranking",
    # These give no role. If a flag names such a column, the lowest number may be the best.
    "order": r"rank|ranking|pos|position|order|.*(dist|distance|loss|cost|error)|[peq]val(ue)?",
    "title": r".*(name|title|description|text|label)",
}
_LEVEL = re.compile(r"(?:level|lvl|tier|(?<![a-z])l)[\W_]*(\d\d?)(?!\d|[.,]\d)", re.I)


def level_number(heading: str) -> int | None:
    """The number in a heading such as level1, true_l2 or Tier 3; None for any other."""
    match = _LEVEL.search(heading)
    return int(match[1]) if match else None


def plain_heading(heading: str) -> str:
    """A heading without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", heading).lower()


def stem(heading: str) -> str:
    """What headings such as label1, label2 and labelN have in common."""
    return plain_heading(heading).rstrip("0123456789ns")


def has_word_of(heading: str, side: str) -> bool:
    """Whether any word of a heading, such as "final_pred", is one of "true" or of "pred"."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", heading)
    return says(heading, side) or any(says(word, side) for word in words)


@lru_cache(maxsize=10_000)
def says(heading: str, *roles: str) -> bool:
    """Whether columns of one of these roles usually go by this heading."""
    plain = plain_heading(heading)
    for role in roles:
        # "label2" is a heading of labels, but "doc2" is an id.
        word = plain if role in ("id", "query") else plain.rstrip("0123456789")
        if re.fullmatch(_HEADINGS[role], word):
            return True
    return False
