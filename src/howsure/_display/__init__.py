"""How results look: figure style, the live figure with its controls, and the report."""
