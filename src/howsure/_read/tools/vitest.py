"""The JSON that `vitest bench --outputJson` writes."""

from collections.abc import Iterator

from howsure._read.benchmarks import measure
from howsure._read.results import File, Found, numbered


def from_json(file: File) -> Iterator[Found]:
    """A benchmark that threw is listed with no times, and Vitest still exits with 0."""
    for group in (group for source in file.json["files"] for group in source["groups"]):
        names = numbered([each["name"] for each in group["benchmarks"]])
        for name, each in zip(names, group["benchmarks"], strict=True):
            time = each.get("median", each.get("mean"))
            yield measure(f"{group['fullName']} > {name}", time, "ms")
