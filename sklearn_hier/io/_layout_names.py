"""The values of the option `layout`. ``--help`` lists them without loading any reader."""

LAYOUTS = ("rows", "long", "ranks", "scores", "pairs", "matrix", "levels", "trec")
HIERARCHY_LAYOUTS = ("edges", "families", "levels", "paths", "prefix", "trees")
