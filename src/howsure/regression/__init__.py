"""Did this change make anything slower or bigger?

Every run of a trial imports this package to call `track`, so each name loads on first use.
`__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
