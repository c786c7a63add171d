"""The measures, one module a family. Import their public functions from ``sklearn_hier``.

A formula here is written for prepared data. Its decorator makes of it a public function of
``y_true`` and ``y_pred``, which is what its docstring describes.
"""
