"""The measures, one module a family. Import their public functions from ``sklearn_hier``."""
