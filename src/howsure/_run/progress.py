"""What a job shows while it runs: a bar in a terminal, a line in a notebook, or lines in a log."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any, NoReturn, cast

from tqdm import tqdm

SLOW, LOG_EVERY = 2, 30  # seconds


class _Unsaid(int):
    """A default that can be told from False given as an argument."""

    def __repr__(self) -> str:
        return "False"


IN_NOTEBOOKS = cast(bool, _Unsaid())  # the default of `progress`: on in a notebook, off elsewhere


def notebook() -> Any:
    """IPython, if this process is a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    return ipython if ipython and hasattr(ipython.get_ipython(), "kernel") else None


def say(text: str) -> None:
    """Tell the user something. A notebook would draw standard error as a fault."""
    stream = sys.stdout if notebook() else sys.stderr
    tqdm.write(text, stream)
    stream.flush()


@contextlib.contextmanager
def shown(progress: bool | None) -> Iterator["tqdm[NoReturn]"]:
    """A job's bar. With None it appears once the job proves slow."""
    ipython = notebook()
    wanted = progress or progress is None or (ipython and progress is IN_NOTEBOOKS)
    if not wanted or (not ipython and sys.stderr.isatty()):
        delay = 0 if progress else SLOW
        with tqdm(unit=" runs", disable=not wanted, delay=delay, leave=False) as bar:
            yield bar
        return
    over = threading.Event()

    def in_cell() -> None:
        # Plain text needs no widget model. It starts and ends empty, so a saved cell holds none.
        line = None
        while not over.wait(SLOW):
            line = line or ipython.display.display({}, raw=True, display_id=True)
            line.update({"text/plain": str(bar)}, raw=True)
        if line:
            line.update({}, raw=True)

    def in_log() -> None:
        while not over.wait(LOG_EVERY):
            say(str(bar))

    with open(os.devnull, "w") as nowhere, tqdm(unit=" runs", file=nowhere) as bar:
        clock = threading.Thread(target=in_cell if ipython else in_log, daemon=True)
        clock.start()
        try:
            yield bar
        finally:
            over.set()
            clock.join()
