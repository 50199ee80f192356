"""The one input: a name with its bytes, whether from a path, a folder, a zip or an upload."""

import codecs
import glob
import gzip
import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

import webencodings

from howsure._base.words import count, quoted

MAX_BYTES = 10**9
COPIES = {".git", ".ipynb_checkpoints", "__MACOSX"}  # folders that hold no results of their own
ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}  # A zip with one of these is a document.
STRAY = "howsure-windows"
# A declaration that can be read here is not in UTF-16; and ASCII is part of UTF-8.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf-?16|(?:us-)?ascii))([\w.:-]+)""")


class NoResults(ValueError):
    """A file is not the kind that was asked for. In a folder, it can be passed over."""


class Blank(NoResults):
    """A file has nothing in it, as when its run was killed or its disk was full."""


@dataclass(frozen=True)
class Input:
    """One file. Its bytes are read only when they are wanted, since a folder may hold many."""

    name: str  # what a message calls it
    path: PurePath  # where it lies among the others
    identity: Hashable  # equal for one file that is given twice
    raw: Callable[[int], str | bytes]  # gives so many of its bytes, or all that there are
    searched: bool = False  # A folder, a pattern or a zip brought it, rather than its own name.

    @classmethod
    def holding(cls, name: str, content: str | bytes) -> "Input":
        """A file that is in memory. It is the same as another with its name and its content."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        identity = name, hashlib.sha256(data).digest()
        return cls(name, PurePath(name), identity, lambda size: content[:size])

    def content(self) -> str | bytes:
        """Its text, unpacked and decoded; or its bytes, if it is a workbook."""
        content = self.raw(MAX_BYTES + 1)
        if isinstance(content, bytes) and content.startswith(GZIP):
            try:
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
            except (OSError, EOFError, zlib.error) as error:
                raise ValueError(f"Cannot unpack {self.name}: {error}.") from None
        _check_size(self.name, len(content))
        if isinstance(content, bytes) and not content.startswith(ZIP):
            content = _decoded(self.name, content)
        return content.lstrip("\ufeff") if isinstance(content, str) else content


@dataclass(frozen=True)
class Inputs:
    """A source whose files have been listed. An open file can be listed only once."""

    name: str
    files: list[Input]

    @classmethod
    def of(cls, source: "Source") -> "Inputs":
        return cls(name_of(source), inputs(source))

    @property
    def named(self) -> Input | None:
        """The file, if the source was one file rather than a folder, a pattern or a zip."""
        return None if self.files[0].searched else self.files[0]


Source = str | os.PathLike[str] | IO[str] | IO[bytes]


def name_of(source: Source | Inputs) -> str:
    """What a message calls a source."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "The table"))


def inputs(source: Source | Inputs) -> list[Input]:
    """The files that a path, a folder, a pattern, a zip or an open file stands for."""
    if isinstance(source, Inputs):
        found = source.files
    elif isinstance(source, str | os.PathLike):
        found = _at(os.fspath(source))
    elif hasattr(source, "read"):
        found = _unzipped(_from_open_file(source))
    else:
        raise ValueError(f"path is {quoted(source)}; give a file's path or an open file.")
    if not found:
        raise NoResults(f"{name_of(source)} holds no results: it has no files.")
    return found


def one_input(source: Source) -> Input:
    """The file that a source stands for. A folder or a zip will do if it holds just one."""
    first, *others = inputs(source)
    if others:
        files = count(1 + len(others), "file")
        raise ValueError(f"{name_of(source)} holds {files}; give one of them.")
    return first


def read_source(source: Source) -> tuple[str, str | bytes]:
    """One file's name, and its text; or its bytes, if it is a workbook."""
    file = one_input(source)
    return file.name, file.content()


def _at(name: str) -> list[Input]:
    path = os.path.expanduser(name)
    tops = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
    if not tops or (tops == [path] and not os.path.isdir(path)):
        return _unzipped(_on_disk(name))  # If it is not there, reading it says so.
    seen: set[str] = set()
    found = []
    for top in tops:
        for file in _under(top, seen):
            each = replace(_on_disk(file), searched=True)
            # A zip that lies in a folder is likely a copy of what is beside it.
            found += _unzipped(each) if file == top else [each]
    return found


def _under(path: str, seen: set[str]) -> Iterator[str]:
    """The files at any depth, each once however many links lead to it."""
    real = os.path.realpath(path)
    if real in seen:
        return
    seen.add(real)
    if os.path.isdir(path):
        for name in sorted({*os.listdir(path)} - COPIES):
            yield from _under(os.path.join(path, name), seen)
    elif os.path.isfile(path):
        yield path


def _on_disk(name: str) -> Input:
    path = Path(name).expanduser()

    def raw(size: int) -> bytes:
        try:
            if size > MAX_BYTES:
                _check_size(name, path.stat().st_size)
            with path.open("rb") as file:
                return file.read(size)
        except OSError as error:
            raise ValueError(f"Cannot read {name}: {error.strerror}.") from None

    if path.exists() and not path.is_file():  # A pipe can be read only once.
        return replace(Input.holding(name, raw(MAX_BYTES + 1)), identity=path.resolve())
    return Input(name, path.resolve(), path.resolve(), raw)


def _from_open_file(file: IO[str] | IO[bytes]) -> Input:
    held = Input.holding(name_of(file), file.read(MAX_BYTES + 1))
    if isinstance(file, io.StringIO | io.BytesIO) or not os.path.isfile(held.name):
        return held if hasattr(file, "name") else replace(held, identity=id(file))
    path = Path(held.name).resolve()
    return replace(held, path=path, identity=path)


def _unzipped(file: Input) -> list[Input]:
    """What a zip holds, as its folder would give it. Any other file stands for itself."""
    content = file.raw(MAX_BYTES + 1) if file.raw(len(ZIP)) == ZIP else None
    if not isinstance(content, bytes):
        return [file]
    _check_size(file.name, len(content))
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, NotImplementedError):
        return [file]  # Its reader says that it is damaged.
    if WORKBOOK_PARTS & {*archive.namelist()}:
        return [file]
    _check_size(file.name, sum(member.file_size for member in archive.infolist()))
    members = {
        PurePath(each.filename.replace("\\", "/").lstrip("/")): each
        for each in archive.infolist()
        if not each.is_dir()
    }
    return [
        Input(
            f"{file.name}/{inside}",
            file.path / inside,
            (file.identity, inside),
            partial(_member, f"{file.name}/{inside}", archive, members[inside]),
            searched=True,
        )
        for inside in sorted(members)
        if COPIES.isdisjoint(inside.parts)
    ]


def _member(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> bytes:
    try:
        with archive.open(member) as file:
            return file.read(size)
    except (zipfile.BadZipFile, EOFError, RuntimeError, zlib.error) as error:
        raise ValueError(f"Cannot unpack {name}: {error}.") from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{name} is larger than {MAX_BYTES / 1e9:g} GB, which is the limit.")


def _decoded(name: str, content: bytes) -> str:
    """The text, in the encoding that a byte-order mark or XML declares, or else in UTF-8."""
    label = declared[1].decode() if (declared := _DECLARED.match(content)) else "utf-8"
    try:
        encoding = webencodings.Encoding(label, codecs.lookup(label))
        text, _ = webencodings.decode(content, encoding, STRAY)
    except (LookupError, AssertionError, TypeError):  # The last two come from codecs such as zlib.
        raise ValueError(f"{name} declares the unknown encoding {label!r}; use UTF-8.") from None
    except UnicodeError:
        text = "\0"
    if content and not content.strip(b"\0"):
        raise Blank(f"{name} is not text or xlsx: it holds only zero bytes.")
    if "\0" in text:
        raise NoResults(f"{name} is not text or xlsx; save it as CSV in UTF-8.")
    return text


def _as_windows(error: Any) -> tuple[str, int]:
    """Bytes that do not fit the encoding, as Excel means them in its plain CSV."""
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error(STRAY, _as_windows)
