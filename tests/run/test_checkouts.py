import signal
import subprocess
import sys
import tempfile

from howsure._run.git import Repository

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
