"""A redraw beside ipywidgets.interact drawing the same plot, in one real kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

CODE = """
%matplotlib inline
from itertools import cycle
from unittest import mock

import ipywidgets
import matplotlib.pyplot as plt
from timing import medians

from howsure import bisection
from howsure.bisection.explorers import replay
from howsure._display import style
from howsure.randomness.explorers import margins
from howsure.sizing.explorers import detection, size

results = []
trace = bisection.bisect(range(123, 142), lambda build: 30 if build < 136 else 25)
for name, live, control in [
    ("sample size", size(), "total"),
    ("detection curve", detection(), "sample"),
    ("error bounds", margins(dict.fromkeys(range(3, 19), 1)), "draws"),
    ("bisection trace", replay(trace), "step"),
]:
    slider = live._controls[control]
    # A drag over as many as sixteen stops, so that each redraw has a title not seen just before.
    places = [*range(slider.handle.value, -1, -1)][:16][::-1]

    def draw(place):
        values = {key: each.read() for key, each in live._controls.items()}
        result = live._answer(**values | {control: slider.stops[place]})
        with mock.patch.object(style, "Picture", plt.figure):
            result.plot().set_layout_engine("constrained")
        print(result)
        plt.show()

    peer = ipywidgets.interact(draw, place=ipywidgets.IntSlider(places[-1], max=999)).widget
    ours, theirs = cycle(places), cycle(places)
    results.append((name, *medians(
        lambda: setattr(slider.handle, "value", next(ours)),
        lambda: setattr(peer.children[0], "value", next(theirs)),
    )))
"""
REPORT = """
from timing import header, row

header("A redraw", "figure", "howsure, ms", "interact, ms", "ratio")
for name, ours, theirs in results:
    row(name, f"{1e3 * ours:.0f}", f"{1e3 * theirs:.0f}", f"{ours / theirs:.2f}")
"""

notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in (CODE, REPORT)])
NotebookClient(notebook, timeout=300).execute(cwd=Path(__file__).parent)
print("".join(output.text for output in notebook.cells[1].outputs))
