"""Which files a page is of."""

from __future__ import annotations

from sklearn_hier.files._options import Options


def file_names(options: Options) -> dict[str, str]:
    """The main files of a job, by their part in it. A system that has a name is given with it."""
    systems = [
        name if name.startswith(path) else f"{name} ({path})"
        for name, path in zip(options.names, options.predictions)
    ]
    names = {
        "Predictions": ", ".join(systems),
        "Truth": options.truth,
        "Hierarchy": options.hierarchy if isinstance(options.hierarchy, str) else None,
        "Filter": ", ".join(options.filters),
    }
    return {part: name for part, name in names.items() if name}
