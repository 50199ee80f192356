"""A server that a set-up starts."""

import socket
import sys

import psutil
import pytest

from howsure import bisection, regression

# It serves the number that its checkout held when it started. If its port is taken, it just ends.
SERVER = """
import os, socket, sys
number = open("number", "rb").read()
with open(sys.argv[2], "a") as pids:
    try:
        server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    except OSError:
        open("port", "w").write(sys.argv[1])
        sys.exit()
    open("port", "w").write(str(server.getsockname()[1]))
    if pid := os.fork():
        print(pid, file=pids)
        sys.exit()
os.setsid()
while True:
    server.accept()[0].sendall(number)
"""
ASK = """
import socket
print(int(socket.create_connection(("127.0.0.1", open("port").read())).recv(9)))
"""


@pytest.fixture
def serving(repo, tmp_path):
    for number in "100", "100", "500", "500":
        repo.commit("Work", {"number": number, "server.py": SERVER})

    def options(*, fixed):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1] if fixed else 0
        setup = [sys.executable, "-S", "server.py", port, tmp_path / "pids"]
        return {"setup": setup, "command": [sys.executable, "-S", "-c", ASK], "metric": True}

    yield options
    for pid in map(int, (tmp_path / "pids").read_text().split()):
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_it_serves_the_runs_of_its_commit_and_then_frees_its_port(repo, serving):
    trace = bisection.bisect_git(repo, "main~3", "main", confirm=1, **serving(fixed=True))
    assert trace.culprit == repo.git("rev-parse", "main~")


def test_each_version_in_a_comparison_has_its_own(repo, serving):
    result = regression.compare_revisions(repo, "main~3", max_runs=4, **serving(fixed=False))
    assert [*result.to_frame().loc[0, ["old", "new"]]] == [100, 500]


def test_one_server_never_answers_for_two_checkouts(repo, serving):
    with pytest.raises(ValueError, match="Give each checkout its own port"):
        regression.compare_revisions(repo, "main~3", tolerance=0.05, **serving(fixed=True))
    with pytest.warns(UserWarning, match="Give each checkout its own port"):
        trace = bisection.bisect_git(repo, "main~3", "main", noisy=True, **serving(fixed=True))
    assert (trace.culprit, trace.unchanged) == (None, False)


def test_a_daemon_that_only_the_build_needs_is_no_obstacle(repo, serving):
    options = serving(fixed=True) | {"command": "cat number", "higher_is_better": False}
    result = regression.compare_revisions(repo, "main~3", tolerance=0.05, **options)
    assert (result.outcome, "It was ended" in str(result)) == ("regression", True)
