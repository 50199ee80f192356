"""A comparison's decision and its risk in words, for live trials and saved results alike."""

import math
from collections.abc import Iterator
from dataclasses import replace

from howsure._base.vocabulary import unit_of
from howsure._base.words import count, listed, one_in, rounded, typed_percent
from howsure.regression._shared.change import VERBS, Change, Named
from howsure.regression._shared.rules import WITHIN, Rules

TIMED = "time", "second", "latency", "duration", "speed", "throughput"  # words in a value's name


def findings(named: Named) -> str:
    """Clauses on what became of each value, the worst first."""
    return "; ".join([*_changed(named), *_unchanged(named)]) or "nothing was run"


def _changed(named: Named) -> Iterator[str]:
    moved = [name for name, change in named.items() if change.verdict in VERBS]
    moved.sort(
        key=lambda name: (not named[name].worse, not named[name].open, -abs(named[name].change))
    )
    some_worse = any(named[name].worse for name in moved)
    for name in moved[:3]:
        change = named[name]
        better = " (better)" if some_worse and change.judgement == "better" else ""
        yield f"{name} {VERBS[change.verdict]}{better}, {change.size}"
    if len(moved) > 3:
        yield f"{len(moved) - 3:,} more changed"


def _unchanged(named: Named) -> Iterator[str]:
    passed = all(change.verdict in (WITHIN, "added") for change in named.values())
    for verdict, words in [
        ("no change", "no change was found in {}"),
        ("inconclusive", "there is no verdict on {}"),
        (WITHIN, "{}" if passed else "{} stayed within the tolerance"),
        ("added", "only the new version has {}"),
        ("removed", "only the old version has {}"),
    ]:
        these = {name: change for name, change in named.items() if change.verdict == verdict}
        if not these:
            continue
        first, *_ = these.values()
        gated = any(change.limits and change.size for change in these.values())
        if gated and (passed or verdict == "inconclusive"):
            yield words.format(_worst_with_sizes(these))
        elif len(these) > 2:
            yield words.format(count(len(these), "value"))
        else:
            size = f", {first.size}" if len(named) == 1 and first.size else ""
            yield words.format(listed(list(these)) + size)


def _worst_with_sizes(named: Named) -> str:
    sized = [name for name, change in named.items() if change.size]
    sized.sort(key=lambda name: named[name].worsening, reverse=True)
    phrases = [f"{name} at {named[name].size}" for name in sized]
    phrases += [name for name, change in named.items() if not change.size]
    return listed(phrases, 3)


def ruled_out(named: Named) -> str:
    """The clause that says what a pass with a tolerance means."""
    names: dict[float, list[str]] = {}
    for name, change in named.items():
        if change.limits:
            names.setdefault(change.limits.tolerance, []).append(name)
    if len(names) == 1:
        return f"nothing got more than {typed_percent(*names)} {worse(named)}"
    own = [f"{typed_percent(share)} for {listed(some, 2)}" for share, some in names.items()]
    return f"nothing got {worse(named)} by more than its tolerance ({'; '.join(own)})"


def misses(named: Named, rules: Rules) -> str:
    """The clause that says how often a pass with a tolerance would be wrong."""
    noun, adjective = ("slowdown", "slower") if worse(named) == "slower" else ("change", "worse")
    text = f"a {noun} of every run by that much would pass at most 1 time in {one_in(rules.miss)}"
    if not rules.rare:
        return text
    far = max(change.limits.far for change in named.values() if change.limits)
    return (
        f"{text}, and so would one that leaves {typed_percent(rules.rare)} of the runs over "
        f"{far:g} times {adjective} than a usual old run"
    )


def not_ruled_out(named: Named) -> str:
    """The clause that says what may remain after a pass with no tolerance."""
    ends = {name: _worst_end(change) for name, change in named.items() if all(change.samples)}
    name = max(ends, key=ends.__getitem__)
    if not ends[name] > 0:
        return "the typical run is no worse, but rare runs may be far worse"
    size = f"up to {ends[name]:.1%} worse" if ends[name] < math.inf else "worse by any amount"
    return f"it is not ruled out that {name} is {size}, or that rare runs are far worse"


def _worst_end(change: Change) -> float:
    """The end of the interval that is worse, as a share of the old value."""
    if change.higher_is_better is None:
        return max(_worst_end(replace(change, higher_is_better=way)) for way in (False, True))
    share = -change.low if change.higher_is_better else change.high
    if not change.difference:
        return share
    _, low, high = change.difference
    gap = -low if change.higher_is_better else high
    if not change.old:
        return math.inf if gap else 0
    return gap / abs(change.old) if math.isnan(share) else share


def plainly(named: Named) -> str:
    """The worst regression in everyday words, with its two values; nothing if there is none."""
    failed = [name for name, change in named.items() if change.worse]
    if not failed:
        return ""
    name = max(failed, key=lambda name: abs(named[name].change))
    text = f"{name} got {_how_much_worse(named[name])}"
    if len(failed) > 1:
        text += f", and {count(len(failed) - 1, 'other value')} got worse"
    return f"{text}."


def _how_much_worse(change: Change) -> str:
    word = "worse" if change.higher_is_better else "bigger"
    if _is_speed(change):
        word = "slower"
    if change.only_some_runs or change.verdict == "both":
        return f"{word} in some runs"
    low, high = sorted([change.old, change.new])
    if low > 0:
        size = f"{rounded(high / low)} times" if high > 2 * low else f"{high / low - 1:.1%}"
        word = f"{size} {word}"
    # Each end gets the unit that suits it.
    old, new = (replace(change, old=x, new=x).amount(x) for x in (change.old, change.new))
    return f"{word}, from {old} to {new}"


def worse(named: Named) -> str:
    """The word for how these values would get worse, as far as their names and units tell."""
    others = [change for change in named.values() if change.limits and not _is_speed(change)]
    if not others:
        return "slower"
    costs = all(change.higher_is_better is False for change in others)
    return "slower or bigger" if costs else "worse"


def _is_speed(change: Change) -> bool:
    if change.higher_is_better is None:
        return False
    base, _, rate = unit_of(change.unit)
    if base:
        return rate or base.partition("/")[0] == "s"
    name = change.name.lower()
    return name == "value" or any(word in name for word in TIMED)
