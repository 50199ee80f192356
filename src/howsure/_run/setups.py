"""A checkout's set-up command, and the servers that it leaves for that checkout's runs."""

import contextlib
from collections.abc import Collection

from howsure._run import commands
from howsure._run.commands import Run
from howsure._run.git import Repository, environment
from howsure._run.processes import Family

SHARED = (
    "The set-up started a server, but the two checkouts did not get one each, so both versions "
    "could have used the same one. It was ended. Give each checkout its own port or socket, or "
    "start the server in the command."
)


class Setup:
    """What the set-up of one checkout started. It lives until `end`, or until the stack closes."""

    def __init__(self, checkout: Repository, stack: contextlib.ExitStack) -> None:
        self._checkout = checkout
        self._left: Family | None = None
        stack.callback(self.end)

    def run(self, command: str | list[str], timeout: float | None = None) -> Run:
        folder, self._left = self._checkout.path, Family()
        env = environment() | {"PWD": str(folder)}
        return commands.run(command, cwd=folder, env=env, timeout=timeout, spare=self._left)

    def end(self) -> None:
        if self._left:
            self._left.end()
        self._left = None

    def addresses(self) -> set[object]:
        return self._left.addresses() if self._left else set()


def end_if_shared(setups: Collection[Setup]) -> bool:
    """End the servers, unless each checkout has its own: on a fixed port, one would answer for all.

    Call it after a run in each checkout, when any server that the runs need is listening.
    """
    places = [setup.addresses() for setup in setups]
    shared = len({*map(len, places)}) > 1 or len(set().union(*places)) < sum(map(len, places))
    for setup in setups if shared else ():
        setup.end()
    return shared
