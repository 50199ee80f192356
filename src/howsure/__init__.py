"""How sure can a software team be? Import a topic: `from howsure import sizing`.

The public names are those in `__all__`: here, in each topic, and in each topic's `explorers`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
