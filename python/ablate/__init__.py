"""Runs ablate's studies and reads their results. `ablate.checks` tests PyTorch modules."""

from ablate.binary import AblateError, AblateWarning
from ablate.commands import confirm, dry_run, report, run
from ablate.metrics import log, mark_invalid
from ablate.results import Results
from ablate.suites import write_suite

__all__ = [
    "AblateError",
    "AblateWarning",
    "Results",
    "confirm",
    "dry_run",
    "log",
    "mark_invalid",
    "report",
    "run",
    "write_suite",
]
