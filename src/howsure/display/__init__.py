"""How results look: figure style, notebook views and the live figure. Knows no topic."""
