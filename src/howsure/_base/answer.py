"""An answer as data. A terminal, a notebook, a meeting, a page and JSON each lay its fields out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Step:
    """Something that the reader can do next.

    With an `argument`, `reason` opens a sentence, as in "To go on", which each surface ends by
    naming the argument in its own way. With a `command`, the command line follows the reason. With
    neither, the reason is the whole sentence.
    """

    reason: str
    argument: str = ""  # as the package calls it, such as "max_runs"
    value: Any = ...  # what to give it, if there is one right value
    verb: str = "give"  # or "raise", "lower", "leave out"
    command: str = ""


# How a surface writes an argument with its value, or with `...`. None if it cannot take that one.
Naming = Callable[[str, Any], str | None]


def in_python(argument: str, value: Any) -> str:
    """An argument as a call has it.

    >>> in_python("max_runs", 2000), in_python("max_runs", ...)
    ('max_runs=2000', 'max_runs')
    """
    return argument if value is ... else f"{argument}={value!r}"


@dataclass(frozen=True)
class Answer:
    """What a result says.

    Pages get shared, and commands and their output hold tokens. So only `verbatim` and a step's
    `command` may hold a command line, what a run printed or raised, or an absolute path.

    Attributes
    ----------
    decision : str
        What was found, in a sentence.
    risk : str
        How often that would be wrong, in a sentence.
    notes : tuple of str
        What else is particular to this answer.
    steps : tuple of Step
        What the reader can do next.
    question : str
        What was asked.
    listing : str
        Lines that belong with the decision, such as the values that changed.
    details : str
        Lines that only a page has room for.
    assumptions : str
        What the risk rests on.
    verbatim : str
        Commands, what they printed, and full paths. A page leaves these out unless asked.
    """

    decision: str
    risk: str = ""
    notes: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    question: str = ""
    listing: str = ""
    details: str = ""
    assumptions: str = ""
    verbatim: str = ""

    def remarks(self, naming: Naming = in_python) -> str:
        """The notes, and the steps that are no command lines, as sentences."""
        steps = [_sentence(step, naming) for step in self.steps if not step.command]
        return _joined(" ", *self.notes, *steps)

    def commands(self) -> str:
        """The steps that are command lines, each below its reason."""
        steps = [step for step in self.steps if step.command]
        return "\n".join(f"{step.reason}:\n    {step.command}" for step in steps)

    def shareable(self, naming: Naming = in_python) -> str:
        """The answer as text that may go on a page, under a picture or on a projector."""
        return _joined(
            "\n", _joined(" ", self.decision, self.risk, self.remarks(naming)), self.listing
        )

    def text(self, naming: Naming = in_python) -> str:
        """The answer as text for whoever ran it."""
        return _joined("\n", self.shareable(naming), self.verbatim, self.commands())

    def to_dict(self) -> dict[str, Any]:
        """Its fields, for JSON. A step has no `value` where there is no one right value."""
        steps = [
            {key: value for key, value in vars(step).items() if value is not ...}
            for step in self.steps
        ]
        return vars(self) | {"notes": list(self.notes), "steps": steps}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Answer":
        steps = tuple(Step(**step) for step in fields["steps"])
        given: dict[str, Any] = fields | {"notes": tuple(fields["notes"]), "steps": steps}
        return cls(**given)


def _sentence(step: Step, naming: Naming) -> str:
    if not step.argument:
        return step.reason
    named = naming(step.argument, step.value)
    return f"{step.reason}, {step.verb} {named}." if named else ""


def _joined(separator: str, *parts: str) -> str:
    return separator.join(part for part in parts if part)
