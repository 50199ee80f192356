"""The one progress bar."""

from typing import NoReturn

from tqdm import tqdm


def progress_bar(shown: bool | None, done: int, total: int | None = None) -> "tqdm[NoReturn]":
    """A count of runs on standard error. With `shown=None` it appears once a job proves slow."""
    hidden, delay = shown is not None and not shown, 0 if shown else 2
    return tqdm(total=total, initial=done, unit=" runs", disable=hidden, delay=delay, leave=False)
