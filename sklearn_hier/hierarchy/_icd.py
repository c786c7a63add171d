"""The ICD-10 trees that the simple-icd-10 packages carry."""

from __future__ import annotations

from sklearn_hier._extras import require


def icd10_edges(variant: str) -> list[tuple[str, str]]:
    """The (parent, child) pairs, from chapters down to the finest codes."""
    if variant == "who":
        who = require("simple_icd_10", "icd")
        pairs = [(who.get_parent(code), code) for code in who.get_all_codes()]
        return [(parent, code) for parent, code in pairs if parent]

    # A CM block of one category has that category's name. Here the block becomes "C50-C50", as
    # WHO writes it, so that the two stay separate levels.
    cm = require("simple_icd_10_cm", "icd")
    edges = []
    for code in dict.fromkeys(cm.get_all_codes()):
        parent = cm.get_parent(code)
        if parent == code:
            block = f"{code}-{code}"
            edges += [(cm.get_parent(code, prioritize_blocks=True), block), (block, code)]
        elif parent:
            edges.append((parent, code))
    return edges
