"""A program in any language as a sampler."""

from dataclasses import dataclass
from typing import Any

from howsure._base.words import count, quoted
from howsure._read.draws import printed_draws
from howsure._run import commands, judge
from howsure._run.shell import words_for
from howsure._stats.distributions import Distribution

MOST_RUNS = 60_000


class TooSlowError(ValueError):
    """A program prints so few draws a run that it would take hours to get enough."""


@dataclass
class Program:
    """A shell command that prints a draw a line. It finds the number wanted in $1.

    That is `least` or more, so that one run is enough even for a program seeded with the time.
    """

    command: str
    timeout: float | None
    reference: Distribution = None
    least: int = 0
    runs: int = 0
    printed: int = 0

    def __call__(self, draws: int) -> list[Any]:
        draws = max(draws, self.least)
        if self.runs and draws * self.runs > MOST_RUNS * self.printed:
            raise TooSlowError(
                f"it takes {draws:,} draws to tell, and a run of {quoted(self.command)} prints "
                f'{count(self.printed // self.runs, "draw")}. Make it print as many as "$1" says, '
                "or give a wider tolerance."
            )
        drawn = self._run(draws)
        self.runs += 1
        self.printed += len(drawn)
        return drawn

    def _run(self, draws: int) -> list[Any]:
        name = f"The command {quoted(self.command)}"
        words = words_for(self.command, str(draws))
        run = commands.run(words, timeout=self.timeout, kept=2**62)
        drawn = printed_draws(run.stdout, self.reference)
        stopped_with_enough = judge.cut_off(run) and len(drawn) >= draws
        if judge.ending(run) != "passed" and not stopped_with_enough:
            raise commands.RunError(f"{name} {run.how_it_ended()}.{run.tail(4)}")
        if not drawn:
            raise ValueError(f"{name} printed no draws; print one a line.")
        if len(drawn) == 1 < draws <= _fields(run.stdout):
            raise ValueError(f"{name} printed all its draws on one line; print one a line.")
        return drawn


def _fields(line: str) -> int:
    return len(line.replace(",", " ").replace(";", " ").split())
