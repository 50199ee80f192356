"""Which tests flake, and whether one of them is fixed."""
