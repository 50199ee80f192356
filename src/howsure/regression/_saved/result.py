"""The verdicts on saved results, as a Comparison."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from howsure._base.answer import Step
from howsure._base.words import quoted, typed_percent
from howsure._read.formats import MORE
from howsure._read.reading import Reading, account
from howsure.regression._saved import gaps
from howsure.regression._saved.verdicts import beyond_help, only_rare_is_open, processes_needed
from howsure.regression._shared import labels, remarks
from howsure.regression._shared.change import Change
from howsure.regression._shared.remarks import Remark
from howsure.regression._shared.result import Comparison, Context
from howsure.regression._shared.rules import Rules

GO = (
    "Go does not record its processes. Each line counts as one, as in benchstat, which overstates "
    "the evidence if they came from one process, as with -count."
)


def comparison(
    changes: Sequence[Change],
    rules: Rules,
    old: Reading,
    new: Reading,
    names: tuple[str, str],
    commands: list[str],
    apart: Sequence[tuple[str, str]],
) -> Comparison:
    """If `new` is `old`, one file holds both sides. `commands` are the two versions, if known."""
    one_file = old is new
    tools = old.tools | new.tools
    measured = [each.name for each in new.measures + old.measures] + [c.name for c in changes]
    called = labels.of_values(measured, commands="hyperfine" in tools)
    faults = [] if one_file else [*gaps.faults(old, new, changes, called, apart)]
    said: list[Remark] = [*gaps.left_out(old, new, called)]
    same = not one_file and gaps.same_measurements(old, new)
    if same:  # More processes would not help.
        faults.append(gaps.SAME)
    elif not apart:
        said += _way_forward(changes, rules, tools, called)
        if "Go" in tools:
            said.append(GO)
        if commands:
            live = shlex.join(["howsure", "compare", "--commands", *commands])
            said.append(Step("For a live trial, run", command=live))
    context = Context(
        ("the first command", "the others") if one_file else names,
        called,
        assumptions=_assumptions(rules),
        faults=tuple(faults),
        remarks=tuple(said),
        account="" if same else account(old, new),
        verbatim=() if one_file else tuple(gaps.quoted_faults(old, new)),
    )
    runs = max(sum(map(len, change.samples)) for change in changes)
    return Comparison(*names, runs, rules.false_alarm, None, None, tuple(changes), rules, context)


def _assumptions(rules: Rules) -> str:
    text = (
        "Each process is an independent draw from its version, on a steady machine. Drift of the "
        "machine can pass for a change or hide one, which it cannot in a live trial."
    )
    if rules.tolerance is not None:
        return f"{text} {remarks.EVERY_RUN}"
    beyond = f" beyond {typed_percent(rules.min_effect)}" if rules.min_effect else ""
    return (
        f"{text} “No change” means that none{beyond} showed; the interval says what may remain. "
        "Verdicts allow for the number of values and intervals do not, so one may exclude 0."
    )


def _way_forward(
    changes: Sequence[Change], rules: Rules, tools: set[str], called: Mapping[str, str]
) -> Iterator[Remark]:
    """What would bring the open values to a verdict."""
    if only_rare_is_open(changes, rules):
        yield remarks.ONLY_RARE
    wanted = processes_needed(changes, rules)
    if wanted:
        about = "at least" if rules.tolerance is None else "about"
        plenty = max(wanted, 10)
        how = "; or ".join(MORE[tool].format(n=plenty) for tool in sorted(tools))
        yield Step(
            f"For a verdict, run {about} {wanted:,} processes a side; rounds in one count once. "
            f"To get {plenty:,}: {how}."
        )
    yield from filter(None, dict.fromkeys(beyond_help(change, rules) for change in changes))
    first = {c.verdict: quoted(called.get(c.name, c.name)) for c in reversed(changes)}
    if first.keys() == {"added", "removed"}:
        yield Step(
            f"No name is on both sides: the old has {first['removed']} and the new has "
            f"{first['added']}. Run the same benchmarks, with the same settings, for both."
        )
