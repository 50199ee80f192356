"""How sure can a software team be? Import a topic: `from howsure import sizing`.

The public names are `report`, and those in each topic's `__all__` and its `explorers.__all__`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
