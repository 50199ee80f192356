"""Git LFS in a private checkout: the user's objects first, and then the user's server."""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path

from howsure._base.words import listed, quoted
from howsure._run.commands import RunError

Git = Callable[..., str]

# What a download needs. The objects are kept in the checkout, never in the user's repository.
_SETTINGS = (
    r"^(filter\.lfs\.|lfs\.|http\.|credential\.|url\.|core\.(sshcommand|askpass)$"
    r"|remote\.(lfsdefault|.*\.(url|lfsurl))$)"
)
# Set for each git command, since LFS can hang a checkout for ever when a download fails.
NO_DOWNLOADS = "GIT_LFS_SKIP_SMUDGE"
_POINTER = b"version https://git-lfs.github.com/spec/"


def lend(git: Git, home: Path, clone: Path) -> None:
    """Give a clone the LFS settings and objects of the repository at `home`, if it has LFS."""
    listing = git("config", "-z", "--show-scope", "--get-regexp", _SETTINGS, allow=1).split("\0")
    entries = [
        (scope, *entry.partition("\n")) for scope, entry in zip(*[iter(listing)] * 2, strict=False)
    ]
    values = {key: value for _, key, _, value in entries}
    if not any(key.startswith("filter.lfs.") for key in values):
        return
    settings = [("lfs.storage", "lfs")]
    # LFS asks the branch's remote, or else the default one, or else the only one.
    git("-C", str(clone), "branch", "--unset-upstream", allow=128)
    remote = git("config", f"branch.{git('branch', '--show-current')}.remote", allow=1)
    remotes = git("remote").split()
    if remote in remotes and len(remotes) > 1:
        settings.append(("remote.lfsdefault", remote))
    for scope, key, has_value, value in entries:
        if scope in ("local", "worktree") and key != "lfs.storage":
            if re.fullmatch(r"remote\..*\.url", key):
                value = value if ":" in value else os.path.normpath(home / value)
                settings.append((key.removesuffix("url") + "pushurl", os.devnull))
            settings.append((key, value if has_value else "true"))
    # Written as a file, because some hold secrets, which a command's words would show to others.
    with (clone / ".git/config").open("a", encoding="utf-8", errors="surrogateescape") as config:
        for key, value in settings:
            section, *middle, name = key.split(".")
            header = f"{section} {_escaped('.'.join(middle))}" if middle else section
            config.write(f"[{header}]\n\t{name} = {_escaped(value)}\n")
    # LFS looks for a folder named lfs beside each folder of borrowed objects.
    store = home / git("rev-parse", "--git-common-dir") / values.get("lfs.storage", "lfs")
    borrowed = clone / ".git/borrowed/objects"
    borrowed.mkdir(parents=True)
    borrowed.with_name("lfs").symlink_to(store)
    with (clone / ".git/objects/info/alternates").open("a") as alternates:
        alternates.write(f"{borrowed}\n")


def _escaped(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n") + '"'


def fill(git: Git, checkout: Path) -> None:
    """Fill the pointers from the objects at hand or the server.

    A run on a pointer would not see a change in the content, so one that remains is an error,
    unless the user has turned downloads off.
    """

    def pointers() -> list[str]:
        names = git("ls-files", "-z", "--", ":(attr:filter=lfs)").split("\0")
        return [name for name in names if _is_pointer(checkout / name)]

    if not pointers():
        return
    with contextlib.suppress(RunError):  # LFS may not be installed.
        git("lfs", "checkout")
    if os.environ.get(NO_DOWNLOADS) in ("1", "true"):
        return
    smudge = git("config", "filter.lfs.smudge", allow=1)
    lacking = pointers()
    if lacking and smudge and "--skip" not in smudge:
        try:
            git("lfs", "pull")
        except RunError as error:
            raise RunError(f"Git LFS could not get {quoted(lacking[0])}. {error}") from None
        lacking = pointers()
    if lacking:
        raise RunError(
            f"Git LFS gave only a pointer for {listed([*map(quoted, lacking)], 3)}. Run git lfs "
            f"install and git lfs fetch --all; or, if no run needs them, set {NO_DOWNLOADS}=1."
        )


def _is_pointer(file: Path) -> bool:
    return file.is_file() and file.stat().st_size < 1024 and file.read_bytes().startswith(_POINTER)
