"""What a column's name says of its role. Names only choose among columns that fit a role."""

from __future__ import annotations

import re

_LABEL = "label|class|code|tag|term|categor(y|ie)|diagnos[ie]s|item|candidate"
_ROLES = {
    "id": r"(doc|document|sample|record|report|instance|article|case|patient|item|query|question)?"
    r"id|doc|docno|document|identifier|pmid|qid|query|file|filename",
    "label": rf"({_LABEL}|y|top|meshmajor)e?s?",
    "true": rf"y?(true|gold|actual|expected|groundtruth|truth|target|reference)({_LABEL})?e?s?"
    rf"|({_LABEL})e?s?(true|gold)",
    "pred": rf"y?(pred|predicted|prediction|hat)({_LABEL})?e?s?|({_LABEL})e?s?pred(icted)?",
    "score": r".*(score|prob|proba|probabilit(y|ie)|conf|confidence|logit|margin|similarity)s?"
    r"|rel|relevance|grade",
    "loss": r".*(dist|distance|loss|cost|error)|[peq]val(ue)?",
    "rank": r"rank|ranking|pos|position|order",
}


def heading(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def stem(name: str) -> str:
    """What columns such as label1, label2 and labelN have in common."""
    return heading(name).rstrip("0123456789ns")


def says(name: str, *roles: str) -> bool:
    """Whether a name is one that columns of these roles go by."""
    plain = heading(name) if roles == ("id",) else heading(name).rstrip("0123456789")
    return any(re.fullmatch(_ROLES[role], plain) for role in roles)
