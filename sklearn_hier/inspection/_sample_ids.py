"""What the samples of an analysis are called."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sklearn_hier._targets import Batch
from sklearn_hier._utils.frames import as_list


def sample_ids(ids: Any, batch: Batch) -> Sequence[Any]:
    """The id of each sample that counts; by default its position."""
    names = range(batch.n_given) if ids is None else as_list(ids)
    if len(names) != batch.n_given:
        raise ValueError(f"There are {len(names):,} ids for {batch.n_given:,} samples.")
    whole = len(batch.positions) == len(names)
    return names if whole else [names[position] for position in batch.positions]
