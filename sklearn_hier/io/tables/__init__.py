"""Tables of labels and scores: list the readings, and keep those that the evidence proves.

`_containers` turns bytes into a `Table` of cells. `_top`, `_ids`, `_layouts` and `_cells` each
answer one question about it, by rules of evidence, and give a `Candidate` for each answer that is
left. `_decision` scores the files if one reading is left, and otherwise offers the readings.
"""
