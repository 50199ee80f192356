"""A program in any language as a sampler."""

import re
import signal
from dataclasses import dataclass
from typing import Any

from howsure._base.words import count, quoted
from howsure._read.draws import printed_draws
from howsure._run import commands
from howsure._stats.distributions import Distribution

MOST_RUNS = 60_000
CUT_OFF = 128 + signal.SIGPIPE


class TooSlowError(ValueError):
    """A program prints so few draws a run that it would take hours to get enough."""


@dataclass
class Program:
    """A shell command that prints a draw a line. It finds the number wanted in $1.

    That is `least` or more, so that one run is enough even for a program seeded with the time.
    """

    command: str
    timeout: float | None
    reference: Distribution
    least: int
    runs: int = 0
    printed: int = 0

    def __call__(self, draws: int) -> list[Any]:
        draws = max(draws, self.least)
        name = f"The command {quoted(self.command)}"
        if self.runs and draws * self.runs > MOST_RUNS * self.printed:
            raise TooSlowError(
                f"it takes {draws:,} draws to tell, and a run of {quoted(self.command)} prints "
                f'{count(self.printed // self.runs, "draw")}. Make it print as many as "$1" says, '
                "or give a wider tolerance."
            )
        words = commands.words_for(self.command, str(draws))
        run = commands.run(words, timeout=self.timeout, kept=2**62)
        drawn = printed_draws(run.stdout, self.reference)
        if run.failed and not (_cut_off(run) and len(drawn) >= draws):
            raise commands.RunError(f"{name} {run.ending()}.{run.tail(4)}")
        if not drawn:
            raise ValueError(f"{name} printed no draws; print one a line.")
        if len(drawn) == 1 and len(re.findall(r"[^\s,;]+", run.stdout)) >= draws > 1:
            raise ValueError(f"{name} printed all its draws on one line; print one a line.")
        self.runs += 1
        self.printed += len(drawn)
        return drawn


def _cut_off(run: commands.Run) -> bool:
    """Whether it ended because a reader such as head had enough.

    Python, Node and Rust ignore the signal, and fail with a message instead.
    """
    said = "Broken pipe" in run.stderr or "EPIPE" in run.stderr
    return not run.timed_out and (run.code == CUT_OFF or said)
