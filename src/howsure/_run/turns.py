"""Two programs that take turns, so that both meet the same machine.

Only one works at any time. The first runs until it calls `seconds`, and is stopped there while the
second does likewise. If it never calls `seconds`, it has ended before the second starts. Nothing
here knows which is the old version. See "Taking turns" in docs/regression-proofs.md.
"""

import contextlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from howsure._read.benchmarks import Measure
from howsure._run import judge
from howsure._run.commands import Run, RunError
from howsure._run.programs import Program
from howsure._run.sides import Line, Side
from howsure._run.timings import Timing, all_solitary, finished, next_calls

Attempts = dict[str, tuple[Run, list[Measure]]]
APART = (
    "Both versions were alive at once, to take turns. If they cannot be, as when both need one "
    "port, file or lock, give turns=False (--no-turns)."
)


class Deadlock(RunError):
    """One program waits for the other, which is stopped. That is the fault of neither."""


@dataclass(eq=False)
class _Player:
    name: str
    program: Program
    folder: Path
    side: Side
    stack: contextlib.ExitStack  # what clears up after it


@dataclass
class Match:
    """One run of each of two programs, which start in the order given."""

    programs: Mapping[str, Program]
    coin: random.Random
    settled: Sequence[str] = ()
    job: str = ""
    attempts: Attempts = field(default_factory=dict)  # The first that fails is the last.
    latest: str = ""  # the program that was last started or judged, and so is behind any error
    overlapped: bool = False  # whether the two were alive at once
    _players: list[_Player] = field(default_factory=list)  # those that are alive
    _unqueued: set[bool] = field(default_factory=set)  # the ways in which functions were timed
    _core: int | None = None  # on which the last turn ended
    _unpaired: bool = False  # whether a function was timed with no rival

    def play(self) -> None:
        """Fill in `attempts`."""
        self._play(may_unqueue=True)
        if not self._failed and len(self._unqueued) > 1 and not self._in_step():
            # One value may have had its waits for a core left out on one side only.
            self.attempts.clear()
            self._play(may_unqueue=False)

    def _in_step(self) -> bool:
        one, other = ([each.name for each in values] for _, values in self.attempts.values())
        return one == other and not self._unpaired

    @property
    def _failed(self) -> bool:
        return any(judge.ending(run) != "passed" for run, _ in self.attempts.values())

    def _play(self, *, may_unqueue: bool) -> None:
        with contextlib.ExitStack() as stack:
            for name in self.programs:
                if not self._failed:
                    self._start(stack.enter_context(contextlib.ExitStack()), name)
            while self._players and not self._failed:
                self._time(self._next(), may_unqueue=may_unqueue)

    def _start(self, stack: contextlib.ExitStack, name: str) -> None:
        self.latest = name
        self.overlapped |= bool(self._players)
        program = self.programs[name]
        folder = program.prepare(stack, self.settled)
        line = Line(stack, folder)
        running = program.start(stack, folder, int(self.coin.random() * 2**32), self.job)
        side = Side(stack, running, line, program.timeout, self._check_stuck)
        player = _Player(name, program, folder, side, stack)
        self._players.append(player)
        self._see_off(player)

    def _check_stuck(self, side: Side) -> None:
        """A run whose own server found its port taken calls its rival's, which cannot answer."""
        for rival in self._players:
            if rival.side is not side and (port := side.port_awaited(rival.side)):
                raise Deadlock(
                    f"One version is waiting at port {port}, which the other holds. {APART}"
                )

    def _see_off(self, player: _Player) -> None:
        """If it has ended, take its values, and end whatever it left before the other goes on."""
        if player.side.ended:
            self.latest = player.name
            self._players.remove(player)
            run = player.side.running.finish(player.side.seconds, player.program.meter.kept)
            self.attempts[player.name] = run, player.program.values(run, player.folder)
            player.stack.close()

    def _next(self) -> list[_Player]:
        """Both, unless they are at two lines of one script: then the one behind catches up."""
        places = [player.side.said["place"] for player in self._players]
        for frames in zip(*places, strict=False):
            if len({code for code, _ in frames}) > 1:
                break
            if min(frames) != max(frames):
                return [self._players[frames.index(min(frames))]]
        return list(self._players)

    def _time(self, players: list[_Player], *, may_unqueue: bool) -> None:
        """Time the function at which each waits, and let each go on to its next."""
        self._unpaired |= len(players) == 1
        timings = {player: Timing(shared=not may_unqueue) for player in players}
        while timings:
            self._round(timings)
            if self._failed:
                return
            if timings and finished([*timings.values()]):
                break
        unqueued = all_solitary([*timings.values()])
        self._unqueued.add(unqueued)
        for player in self._tossed(timings):
            player.side.go({"seconds": timings[player].per_call(unqueued=unqueued)})
            self._see_off(player)
            if self._failed:
                return

    def _round(self, timings: dict[_Player, Timing]) -> None:
        """Give each a turn. One whose function raises an error drops out."""
        calls = dict(zip(timings, next_calls([*timings.values()]), strict=True))
        for player in self._tossed(timings):
            side = player.side
            side.go({"calls": calls[player], "core": self._core})
            if "turn" in side.said:
                self._core = side.said["core"]
                continue
            del timings[player]
            self._unpaired = True
            self._see_off(player)
            if self._failed:
                return
        blocked = any(player.side.said["turn"]["blocked"] for player in timings)
        for player, timing in timings.items():
            timing.add(player.side.said["turn"], blocked=blocked)
            timing.shared |= player.side.has_helpers(player.side.said["pid"])

    def _tossed(self, timings: Mapping[_Player, Timing]) -> list[_Player]:
        return self.coin.sample(list(timings), len(timings))

    @property
    def advice(self) -> str:
        """What to add to the news of a failed run, if taking turns may have caused it."""
        return APART if self.overlapped else ""


def can_take_turns(programs: Mapping[str, Program]) -> bool:
    """Two that write their results to a file cannot, for it may be the same file."""
    return len(programs) == 2 and not any(each.meter.results for each in programs.values())
