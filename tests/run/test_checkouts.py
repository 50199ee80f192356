import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from processes import ended
from support import scratch

from howsure._run.git import Repository
from howsure.bisection import bisect_git

KILLED = """
import os, sys
from howsure._run.git import Repository
with Repository.at(sys.argv[1]).private_checkout():
    os.kill(os.getpid(), 9)
"""


def test_a_checkout_left_by_kill_9_is_removed_and_one_in_use_is_not(repo, tmp_path, monkeypatch):
    repo.commit("One")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    repository = Repository.at(repo.path)
    with repository.private_checkout() as ours:
        killed = subprocess.run([sys.executable, "-c", KILLED, repo.path])
        assert killed.returncode == -signal.SIGKILL
        assert len(list(tmp_path.iterdir())) == 2
        with repository.private_checkout() as another:
            assert set(tmp_path.resolve().iterdir()) == {ours.path.parent, another.path.parent}
    assert not list(tmp_path.iterdir())


LOCKED = """
import os, pathlib, sys, tempfile
import scipy.sparse.csgraph
sys.path.append(sys.argv[1])
from support.scratch import Repo
from howsure.bisection import bisect_git
if os.getuid() == 0:  # Modes do not bind root. All that is needed has been imported.
    os.setgid(65534), os.setuid(65534)
with tempfile.TemporaryDirectory(dir="/tmp") as tempfile.tempdir:
    os.environ["HOME"] = os.environ["XDG_CONFIG_HOME"] = tempfile.tempdir
    os.chdir(tempfile.tempdir)
    os.mkdir(outside := os.path.abspath("outside"), 0o500)
    repo = Repo()
    commits = [repo.commit("Work", {"src/state": state}) for state in ["ok", "ok", "bad", "bad"]]
    command = f"mkdir -p cache/a && touch cache/a/b && ln -s {outside} link || exit 126; "
    command += "grep -q ok src/state; code=$?; chmod 0 cache/a cache; chmod 500 src .; exit $code"
    assert bisect_git(repo, commits[0], "main", command).culprit == commits[2]
    assert os.stat(outside).st_mode & 0o777 == 0o500
    assert not list(pathlib.Path().glob("howsure-*"))
"""


def test_read_only_folders_do_not_stop_a_user_who_is_not_root():
    subprocess.run([sys.executable, "-c", LOCKED, Path(scratch.__file__).parents[1]], check=True)


def test_a_carriage_return_in_a_subject(repo):
    commits = [repo.commit(f"Set\rit to {n}\r", {"n": str(n)}) for n in range(3)]
    assert "(“Set it to 1”)" in str(bisect_git(repo, commits[0], "main", "grep -q 0 n"))


SERVING = """
import sys
from concurrent.futures import ProcessPoolExecutor
from howsure import sizing
pool = ProcessPoolExecutor(1) if sys.argv[2] == "pool" else None
hang = 'test -e pids || { sleep 600 & echo $! $PPID > next; mv next pids; wait; }; : "$1"'
assert sizing.backtest(["a"], "true", hang, journal=sys.argv[1], executor=pool).passed
"""


@pytest.mark.parametrize("where", ["alone", "pool"])
def test_a_resume_ends_the_processes_of_a_killed_job(where, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(temporary := tmp_path / "tmp"))
    temporary.mkdir()
    words = [sys.executable, "-c", SERVING, "journal", where]
    with subprocess.Popen(words) as job:
        while not Path("pids").exists():
            assert job.poll() is None
            time.sleep(0.02)
        server, parent = (psutil.Process(int(pid)) for pid in Path("pids").read_text().split())
        job.kill()
    try:
        assert server.is_running()
        subprocess.run(words, check=True)
        assert ended(server)
        assert not list(temporary.glob("howsure-*"))
    finally:
        for process in server, parent:
            with contextlib.suppress(psutil.Error):
                process.kill()
