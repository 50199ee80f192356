"""Runs a command, and writes down the CPU time and peak memory of it and its children.

This is a small program of its own, because on Linux a child's peak starts at its parent's size.
"""

import _signal  # type: ignore[import-not-found]  # signal itself would cost memory and time
import os
import sys

BYTES = 1 if sys.platform == "darwin" else 1024  # in a unit of ru_maxrss


def used(words: list[str]) -> tuple[int, float, int]:
    """A command's exit code, seconds and bytes."""
    child = os.fork()
    if not child:
        try:
            for number in _signal.SIGPIPE, _signal.SIGXFSZ:  # which Python ignores
                _signal.signal(number, _signal.SIG_DFL)
            os.execvp(words[0], words)
        except OSError as error:
            os.write(2, os.fsencode(f"{words[0]}: {error.strerror}\n"))
            os._exit(127 if isinstance(error, FileNotFoundError) else 126)
    _, status, usage = os.wait4(child, 0)
    code = os.waitstatus_to_exitcode(status)
    return (
        code if code >= 0 else 128 - code,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * BYTES,
    )


if __name__ == "__main__":
    path, *command = sys.argv[1:]
    code, seconds, peak = used(command)
    with open(path, "w") as file:
        file.write(f"{seconds} {peak} {used(['true'])[2]}")  # and the least peak that can be seen
    sys.exit(code)
