"""The trial of a value with no direction. See "No direction" in docs/regression-proofs.md."""

from dataclasses import replace

from howsure.regression._gate.gate import Gate
from howsure.regression._shared.rules import Rules


class EitherWay:
    """A gate against a rise and one against a fall, which take the same pairs.

    Each has the whole of `miss`, for both must pass, and half of `false_alarm`, for either may
    find a change.
    """

    def __init__(self, name: str, unit: str, rules: Rules) -> None:
        halved = replace(rules, false_alarm=rules.false_alarm / 2)
        self.gates = [
            Gate(name, halved, rules.limits(name, unit, higher)) for higher in (False, True)
        ]

    def record(self, old: float, new: float) -> None:
        for gate in self._open:
            gate.record(old, new)

    def record_failure(self) -> None:
        for gate in self._open:
            gate.record_failure()

    @property
    def _open(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.settled]

    @property
    def deciding(self) -> Gate:
        """The gate whose verdict stands: one that failed, or is open, or else passed last."""
        failed = [gate for gate in self._closed if not gate.passes]
        return max(
            failed or self._open or self.gates, key=lambda gate: (len(gate.pairs), -gate.slack)
        )

    @property
    def _closed(self) -> list[Gate]:
        return [gate for gate in self.gates if gate.settled]

    @property
    def settled(self) -> bool:
        return self.deciding.settled

    @property
    def hinges(self) -> bool:
        """Whether the two directions would have different verdicts."""
        return len({gate.verdict() for gate in self.gates}) > 1

    @property
    def p_value(self) -> float:
        return min(1, 2 * min(gate.p_value for gate in self.gates))
