from ._base.answer import Answer, Step
from ._display.report import report
from ._run.options import CheckoutOptions, JobOptions, MeterOptions

__all__ = ["Answer", "CheckoutOptions", "JobOptions", "MeterOptions", "Step", "report"]
