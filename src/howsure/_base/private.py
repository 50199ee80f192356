"""The cache folder. It holds commands and what they printed, so only its owner may read it."""

from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """Where howsure keeps what nobody gave a place. It may not exist yet."""
    return user_cache_path("howsure")


def cache_file(name: str) -> Path:
    """A path to write to in the cache folder, which is made if need be, and closed to others."""
    folder = cache_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder / name
