"""Real Git LFS, with a folder as its server."""

import os
import shutil
import subprocess

import pytest

from howsure import bisection, regression

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
SIZE = "wc -c < data.bin"


@pytest.fixture
def commits(repo, tmp_path, monkeypatch):
    """The file grows five times at the third commit, and its pointer not at all."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    texts = "a" * 1000, "b" * 1000, "c" * 5000, "d" * 5000
    return [repo.commit("Data", {"data.bin": text}) for text in texts]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sizes(repo, *ends):
    result = regression.compare_revisions(repo, *ends, command=SIZE, metric=True, max_runs=2)
    return [*result.to_frame().loc[0, ["old", "new"]]]


@pytest.mark.parametrize("how", ["as usual", "elsewhere", "no downloads"])
def test_lfs_that_is_installed_in_the_repository_alone(repo, commits, monkeypatch, how):
    if how == "elsewhere":
        (repo.path / ".git/lfs").rename(repo.path / ".git/big")
        repo.git("config", "lfs.storage", str(repo.path / ".git/big"))
    if how == "no downloads":
        monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    repo.write({"data.bin": "e" * 5000, "more.bin": "f"})
    before = files(repo.path)
    assert sizes(repo, commits[0]) == [1000, 5000]
    assert files(repo.path) == before


def test_a_fresh_clone_gets_older_files_from_its_own_remote(repo, commits, tmp_path):
    subprocess.run(["git", "lfs", "install", "--skip-repo"], cwd=tmp_path, check=True)
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "-q", "-o", "up", repo.path.as_uri(), clone], check=True)
    before = files(clone)
    found = bisection.bisect_git(
        clone, commits[0], "main", f"git push up HEAD:x; {SIZE}", metric=True
    )
    assert found.culprit == commits[2]
    assert files(clone) == before
    assert not repo.git("branch", "--list", "x")


def test_pointers_are_never_measured_in_silence(repo, commits, monkeypatch):
    repo.git("lfs", "uninstall", "--local")
    said = "Git LFS gave only a pointer for 'data.bin'"
    ends = commits[0], "main"
    with pytest.raises(ValueError, match=said):
        sizes(repo, *ends)
    with pytest.raises(ValueError, match=said):
        bisection.bisect_git(repo, *ends, SIZE, metric=True)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
        assert max(sizes(repo, *ends)) < 200  # The user has said that pointers will do.
    repo.git("lfs", "install", "--local")
    shutil.rmtree(os.path.join(repo, ".git/lfs/objects"))
    with pytest.raises(ValueError, match=r"data\.bin"):
        sizes(repo, *ends)
