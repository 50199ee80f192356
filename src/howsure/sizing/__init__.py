"""How many checks must we backtest, and what did the result prove?

Each name loads on first use, so that a command starts sooner. `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
