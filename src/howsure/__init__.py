"""How sure can a software team be? Import a topic: `from howsure import sizing`.

The public names are those in each topic's `__all__` and in its `explorers.__all__`.
"""
