"""The JSON that `vitest bench --outputJson` writes."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

from howsure._read.benchmarks import measure, refuse_repeats
from howsure._read.results import File, Found


def from_json(file: File) -> Iterator[Found]:
    """A benchmark that threw is listed with no times, and Vitest still exits with 0."""
    paths = (source["filepath"] for source in file.json["files"] if "filepath" in source)
    refuse_repeats(paths, "run one project at a time")
    for source in file.json["files"]:
        named = [
            (f"{group['fullName']} > {each['name']}", each)
            for group in source["groups"]
            for each in group["benchmarks"]
        ]
        refuse_repeats(name for name, _ in named)
        for name, each in named:
            time = each.get("median", each.get("mean"))
            yield measure(name, time, "ms", origin=_project(source.get("filepath", ""), name))


def _project(path: str, name: str) -> str:
    """The folder in which a name's path starts. Two projects may have files of one name."""
    inside = name.partition(" > ")[0]
    return PureWindowsPath(path.removesuffix(inside)).name
