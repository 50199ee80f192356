from ._display.report import report

__all__ = ["report"]
