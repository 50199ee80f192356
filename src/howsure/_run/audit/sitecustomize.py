"""Lists where a Python process got its modules from. A trial puts this folder on PYTHONPATH."""

import atexit
import os
import sys


def _report(path: str) -> None:
    lines = ["\t\n"]  # Even a process that imported nothing shows that it was audited.
    for name, module in list(sys.modules.items()):
        # Through __dict__, so that a lazy module is not woken.
        file = isinstance(module, type(sys)) and object.__getattribute__(module, "__dict__").get(
            "__file__"
        )
        if isinstance(file, str) and name != "sitecustomize":
            lines.append(f"{name}\t{os.path.abspath(file)}\n")
    with open(path, "ab") as report:
        report.write(os.fsencode("".join(lines)))


if __name__ == "sitecustomize" and "HOWSURE_RUN" in os.environ:
    atexit.register(_report, os.path.join(os.environ["HOWSURE_RUN"], "imports"))
    # Make way for the installation's own sitecustomize, if it has one.
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    _this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = _this
