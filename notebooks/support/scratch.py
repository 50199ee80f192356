"""A throwaway git repository for the notebooks' examples."""

import os
import subprocess
import tempfile
from pathlib import Path

# Fixed names, dates and settings give every reader the same hashes.
SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in [("NAME", "example"), ("EMAIL", ""), ("DATE", "2024-01-01T00:00:00Z")]
}


class Repo(os.PathLike):
    """A real repository in a temporary folder. It can be given wherever a path is wanted."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.path = Path(self._folder.name)
        self.git("init", "--initial-branch=main")

    def __fspath__(self) -> str:
        return str(self.path)

    def git(self, *words: str) -> str:
        """Run git here, and return what it prints."""
        ours = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        return subprocess.check_output(
            ["git", *words], cwd=self.path, env=ours | SETTINGS, text=True, stderr=subprocess.STDOUT
        ).strip()

    def write(self, files: dict[str, str]) -> None:
        """Write files, each given by its name and its text."""
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text, encoding="utf-8")

    def commit(self, message: str, files: dict[str, str] | None = None) -> str:
        """Write any files, commit everything, and return the commit's hash."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")
