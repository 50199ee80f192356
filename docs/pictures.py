"""Draw the manual's pictures, each from the same calls as its page's example: `make pictures`."""

import io
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from matplotlib.figure import Figure
from PIL import Image

from howsure import bisection, randomness, regression, sizing

DOCS = Path(__file__).parent
LIVE = "from howsure.sizing import explorers\nexplorers.size(2000, share=0.01)"


def sample_size() -> Figure:
    return sizing.recommend(2000, share=0.01).plot()


def backtest() -> Figure:
    inventory = sizing.read_inventory(DOCS.parent / "notebooks/data/generated_checks.csv")
    plan = sizing.plan(inventory, share=0.01, step_share=0.25, seed=1)
    result = sizing.backtest(plan, old=lambda id: True, new=lambda id: id != plan.checks[0])
    return result.plot()


def loaded_die() -> Figure:
    rng = random.Random(1)
    return randomness.check([min(rng.randint(1, 7), 6) for _ in range(10_000)], "d6").plot()


def comparison() -> Figure:
    rng = random.Random(1)

    def old() -> float:
        return rng.gauss(100, 3)

    def new() -> float:
        return rng.gauss(101, 3)

    return regression.compare(old, new, seed=1, higher_is_better=False).plot()


def plain_search() -> Figure:
    return bisection.bisect(range(123, 142), lambda build: 30 if build < 136 else 25, seed=1).plot()


def noisy_search() -> Figure:
    rng = random.Random(1)
    return bisection.bisect_noisy(
        range(1000), lambda build: build < 700 or rng.random() < 0.5, seed=1
    ).plot()


def wait_for(port: int, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    sys.exit("Voilà did not start.")


def screenshot(address: str) -> bytes:
    from playwright.sync_api import sync_playwright  # pytest imports this file without it

    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path)
        page = browser.new_page(viewport={"width": 1200, "height": 720})
        page.goto(address, timeout=120_000)
        page.locator(".howsure img").wait_for(timeout=120_000)
        page.wait_for_timeout(3000)  # the figure is drawn again at the page's width
        return page.locator(".howsure").screenshot()


def live_figure() -> bytes:
    """The README's picture: a live figure, as Voilà shows it in Chromium."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        notebook = Path(folder, "live.ipynb")
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(LIVE)]), notebook)
        options = "--Voila.ip=127.0.0.1", f"--port={port}", "--no-browser"
        with subprocess.Popen([sys.executable, "-m", "voila", notebook, *options]) as server:
            try:
                wait_for(port, server)
                return screenshot(f"http://127.0.0.1:{port}")
            finally:
                server.terminate()


def png(figure: Figure) -> bytes:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png")
    return drawn.getvalue()


def save(picture: bytes, name: str) -> None:
    """Write a PNG with a palette, which is about a third of the size."""
    with Image.open(io.BytesIO(picture)) as image:
        small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        small.save(DOCS / "pictures" / f"{name}.png", optimize=True)


PICTURES = {
    "sample-size": sample_size,
    "backtest": backtest,
    "randomness": loaded_die,
    "regression": comparison,
    "bisection": plain_search,
    "noisy-bisection": noisy_search,
}

if __name__ == "__main__":
    for name, draw in PICTURES.items():
        save(png(draw()), name)
    save(live_figure(), "live")
