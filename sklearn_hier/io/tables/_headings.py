"""The usual headings of each role. They are one kind of evidence among several."""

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
    # These never prove a role. They say which offer comes first.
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


@lru_cache(maxsize=10_000)
def says(heading: str, *roles: str) -> bool:
    """Whether columns of one of these roles usually go by this heading."""
    plain = plain_heading(heading)
    for role in roles:
        # "label2" is a heading of labels, but "doc2" is an id.
        word = plain if role == "id" else plain.rstrip("0123456789")
        if re.fullmatch(_HEADINGS[role], word):
            return True
    return False
