"""What did a finished sample prove?"""

from dataclasses import dataclass

from howsure._base.result import Frame, Result, Section, frame
from howsure._base.words import count, doubt, typed_percent
from howsure._stats.hypergeometric import Sampling
from howsure.sizing._chances import ASSUMES, max_broken, spread


@dataclass(frozen=True)
class Evidence(Result):
    """What a finished random sample says about the checks that were not run.

    Attributes
    ----------
    total : int
        The number of checks in all.
    sample : int
        The number of checks that were picked at random and run.
    found : int
        The number of those checks that failed.
    confidence : float
        How often the bound holds.
    max_broken : int
        The bound: the most broken checks that the sample does not rule out.
    """

    total: int
    sample: int
    found: int
    confidence: float
    max_broken: int

    def __str__(self) -> str:
        seen = (
            f"We ran {self.sample:,} of the {count(self.total, 'check')} and saw "
            f"{count(self.found, 'failure') if self.found else 'no failure'}"
        )
        broken = f"{self.max_broken:,} {'is' if self.max_broken == 1 else 'are'} broken"
        if self.sample == self.total:
            return f"{seen}, so exactly {broken}."
        if self.max_broken == self.total - self.sample + self.found:
            return f"{seen}, so at most {broken}: every check that we did not run might be."
        return (
            f"{seen}, so at most {broken}, with {typed_percent(self.confidence)} confidence: "
            f"had there been more, a sample would look this good at most "
            f"{typed_percent(doubt(self.confidence))} of the time."
        )

    def _section(self) -> Section:
        wrong = typed_percent(doubt(self.confidence))
        risk = f"A ceiling found this way is too low at most {wrong} of the time."
        return Section("What did the sample prove?", str(self), risk, ASSUMES)

    def to_frame(self) -> Frame:
        counts = spread(min(self.total, max(10, 2 * self.max_broken)), self.max_broken)
        chances = [
            Sampling(self.total, int(broken), self.sample, self.found).chances()[0]
            for broken in counts
        ]
        return frame({"broken": counts, "chance_of_so_few_failures": chances})


def evidence(total: int, sample: int, found: int = 0, *, confidence: float = 0.95) -> Evidence:
    """Say what a finished sample proved: `max_broken`, with a sentence and a figure.

    Parameters
    ----------
    total : int
        The number of checks in all, up to a trillion.
    sample : int
        The number of checks that are picked at random and run.
    found : int, default 0
        The number of those checks that failed.
    confidence : float, default 0.95
        How often the bound holds.

    Returns
    -------
    Evidence
        Its `max_broken` is the most broken checks that the sample does not rule out. Print it for
        the sentence, or call ``plot()`` for the figure and ``to_frame()`` for the numbers.

    Examples
    --------
    >>> from howsure import sizing
    >>> print(sizing.evidence(2000, sample=277, found=1))
    We ran 277 of the 2,000 checks and saw 1 failure, so at most 32 are broken, with 95% confidence:
    had there been more, a sample would look this good at most 5% of the time.
    """
    most = max_broken(total, sample, found, confidence=confidence)
    return Evidence(int(total), int(sample), int(found), float(confidence), most)
