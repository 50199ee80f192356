"""A path or an open file, as text: unpacked, decoded, and held to a size."""

import codecs
import gzip
import io
import os
import re
import zlib
from pathlib import Path
from typing import IO, Any

import webencodings

from howsure._base.words import quoted

Source = str | os.PathLike[str] | IO[str] | IO[bytes]

MAX_BYTES = 10**9
STRAY = "howsure-windows"
# A declaration that can be read here is not in UTF-16; and ASCII is part of UTF-8.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf-?16|(?:us-)?ascii))([\w.:-]+)""")


class NoResults(ValueError):
    """A file is not the kind that was asked for. In a folder, it can be passed over."""


class Blank(NoResults):
    """A file has nothing in it, as when its run was killed or its disk was full."""


def read_source(source: Source) -> tuple[str, str | bytes]:
    """A file's name, and its text; or its bytes, if it is a workbook."""
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        try:
            size = Path(name).expanduser().stat().st_size
            with Path(name).expanduser().open("rb") as file:
                content: str | bytes = file.read(MAX_BYTES + 1) if size <= MAX_BYTES else b""
        except OSError as error:
            raise ValueError(f"Cannot read {name}: {error.strerror}.") from None
    elif hasattr(source, "read"):
        name, size = str(getattr(source, "name", "The table")), 0
        content = source.read(MAX_BYTES + 1)
    else:
        raise ValueError(f"path is {quoted(source)}; give a file's path or an open file.")
    if isinstance(content, bytes) and content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"Cannot unpack {name}: {error}.") from None
    if max(size, len(content)) > MAX_BYTES:
        raise ValueError(f"{name} is larger than {MAX_BYTES / 1e9:g} GB, which is the limit.")
    if isinstance(content, bytes) and not content.startswith(b"PK\x03\x04"):
        content = _decoded(name, content)
    return name, content.lstrip("\ufeff") if isinstance(content, str) else content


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
