"""A small step interpreter, and the generated checks that it runs.

A check is a list of steps that each turn a text into another. Run this file to generate
data/generated_checks.csv again.
"""

import csv
import random
import string
from pathlib import Path
from urllib.parse import quote

INVENTORY = Path(__file__).parents[1] / "data/generated_checks.csv"
STEPS = {  # the most used first
    "trim": str.strip,
    "lower": str.lower,
    "squeeze spaces": lambda text: " ".join(text.split()),
    "upper": str.upper,
    "quote": lambda text: f'"{text}"',
    "title": str.title,
    "first word": lambda text: text.strip().partition(" ")[0],
    "last word": lambda text: text.strip().rpartition(" ")[2],
    "url encode": quote,
    "slug": lambda text: text.replace(" ", "-"),
    "truncate": lambda text: text[:12],
    "sort words": lambda text: " ".join(sorted(text.split())),
    "capitalize": str.capitalize,
    "drop digits": lambda text: "".join(c for c in text if not c.isdigit()),
    "bracket": lambda text: f"[{text}]",
    "repeat": lambda text: text * 2,
    "reverse": lambda text: text[::-1],
    "length": lambda text: str(len(text)),
    "swap case": str.swapcase,
    "centre": lambda text: text.center(30, "*"),
    "hex": lambda text: text.encode().hex(),
    "initials": lambda text: "".join(word[0] for word in text.split()),
    "mask": lambda text: "*" * (len(text) - 4) + text[-4:],
    "pad with zeros": lambda text: text.zfill(20),
    "count words": lambda text: str(len(text.split())),
    "checksum": lambda text: str(sum(text.encode()) % 97),
}


def interpret(steps, program, text):
    """Apply each step of a program in turn, with this version of the steps."""
    for step in program:
        text = steps[step](text)
    return text


def generated(number):
    """A check's program, input and expected output, and a made-up duration in seconds."""
    rng = random.Random(number)
    weights = [0.805**rank for rank in range(len(STEPS))]
    program = rng.choices(list(STEPS), weights, k=rng.randint(1, 5))
    text = "".join(rng.choices(string.ascii_letters + "0123456789      ", k=rng.randint(8, 30)))
    seconds = round(len(program) * rng.lognormvariate(2, 0.5), 1)
    return program, text, interpret(STEPS, program, text), seconds


CHECKS = {f"check-{number:04}": generated(number) for number in range(1, 2001)}


def passes(steps, check):
    """Whether a check gives its expected output with this version of the steps."""
    program, text, expected, _ = CHECKS[check]
    return interpret(steps, program, text) == expected


if __name__ == "__main__":
    with INVENTORY.open("w") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["id", "step_types", "seconds"])
        for check, (program, _, _, seconds) in CHECKS.items():
            rows.writerow([check, ";".join(dict.fromkeys(program)), seconds])
