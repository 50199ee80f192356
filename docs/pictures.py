"""Draw the manual's pictures, each from the same calls as its page's example: `make pictures`."""

import io
import random
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from howsure import bisection, randomness, regression, sizing

DOCS = Path(__file__).parent


def sample_size() -> Figure:
    return sizing.recommend(2000, share=0.01).plot()


def backtest() -> Figure:
    inventory = sizing.read_inventory(DOCS.parent / "notebooks/data/generated_checks.csv")
    plan = sizing.plan(inventory, share=0.01, step_share=0.25, seed=1)
    result = sizing.backtest(plan, old=lambda id: True, new=lambda id: id != plan.checks[0])
    return result.plot()


def loaded_die() -> Figure:
    fair = {1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 6: 1}
    rng = random.Random(1)
    return randomness.check([min(rng.randint(1, 7), 6) for _ in range(10_000)], fair).plot()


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


def save(figure: Figure, path: Path) -> None:
    """Write a PNG with a palette, which is about a third of the size."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png")
    with Image.open(drawn) as image:
        image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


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
        save(draw(), DOCS / "pictures" / f"{name}.png")
