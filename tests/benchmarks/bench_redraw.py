"""A redraw beside ipywidgets.interact drawing the same plot, in one real kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

CODE = """
%matplotlib inline
import statistics
import time
from unittest import mock

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np

import howsure
from howsure import bisection, randomness
from howsure.bisection.explorers import replay
from howsure._display import style
from howsure.sizing.explorers import size


def curves(ax, total=10_000):
    shares = np.linspace(0.001, 0.1, 200)
    for miss in 0.01, 0.05:
        checks = np.minimum(total, np.log(miss) / np.log1p(-shares))
        ax.plot(100 * shares, checks / 60, label=f"miss {miss:.0%}")
    ax.set(title=f"{total:,} checks", xlabel="Share broken, %", ylabel="Minutes")
    ax.legend()
    return f"All {total:,} take {total / 60:.0f} minutes."


def histogram(ax, total=10_000):
    ax.hist(np.random.default_rng(0).binomial(total, 0.1, 1000), bins=20)
    ax.set(title=f"{total:,} checks", xlabel="Failures", ylabel="Releases")
    return f"About {total / 10:.0f} fail."


def race(name, live, control, draw):
    # A drag over as many as sixteen stops, so that each redraw has a title not seen just before.
    slider = live._controls[control]
    places = [*range(slider.handle.value, -1, -1)][:16][::-1]

    def step(place):
        draw(live._values() | {control: slider.stops[place]})
        plt.show()

    peer = ipywidgets.interact(step, place=ipywidgets.IntSlider(places[-1], max=999)).widget
    times = {slider.handle: [], peer.children[0]: []}
    for place in (places * 2)[:16]:
        for handle, taken in times.items():
            start = time.process_time()
            handle.value = place
            taken.append(time.process_time() - start)
    results.append((name, *(statistics.median(taken[1:]) for taken in times.values())))


results = []
for function in curves, histogram:
    live = howsure.live(function, total=(100, 10_000))
    race(
        f"your own: {function.__name__}",
        live,
        "total",
        lambda values: print(function(plt.subplots()[1], **values)),
    )


def bounds(draws=10_000):
    return randomness.margin_bounds(dict.fromkeys(range(3, 19), 1), draws, 0.1, 0.01)


trace = bisection.bisect(range(123, 142), lambda build: 30 if build < 136 else 25)
for name, live, control in [
    ("sample size", size(), "total"),
    ("error bounds", howsure.live(bounds, draws=(100, 100_000)), "draws"),
    ("bisection trace", replay(trace), "step"),
]:

    def draw(values):
        result = live._function(**values)
        with mock.patch.object(style, "Picture", plt.figure):
            result.plot().set_layout_engine("constrained")
        print(result)

    race(name, live, control, draw)
"""
REPORT = """
from timing import header, row

header("A redraw, in CPU time", "figure", "howsure, ms", "interact, ms", "ratio")
for name, ours, theirs in results:
    row(name, f"{1e3 * ours:.0f}", f"{1e3 * theirs:.0f}", f"{ours / theirs:.2f}")
"""

notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in (CODE, REPORT)])
NotebookClient(notebook, timeout=600).execute(cwd=Path(__file__).parent)
print("".join(output.text for output in notebook.cells[1].outputs))
