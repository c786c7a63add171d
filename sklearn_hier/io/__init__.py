"""Readers and writers: files in, plain data out. docs/files.md describes the formats.

Every reader takes ``encoding``, reads gzipped files and ``"-"`` for standard input, and raises
`FileFormatError` for a file that it cannot read. Rows that it passes over are logged as warnings.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
