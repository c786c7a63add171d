"""Jobs on saved files: paths and keywords in, a `Report` out. docs/command.md describes them.

The ``sklearn-hier`` command is a shell over these functions, and each of its flags is a keyword.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
