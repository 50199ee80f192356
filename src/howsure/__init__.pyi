from ._base.answer import Answer, Step
from ._display.live import Live, live
from ._display.ranges import control
from ._display.report import report
from ._run.options import CheckoutOptions, JobOptions, MeterOptions

__all__ = [
    "Answer",
    "CheckoutOptions",
    "JobOptions",
    "Live",
    "MeterOptions",
    "Step",
    "control",
    "live",
    "report",
]
