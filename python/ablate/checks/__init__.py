"""Checks any `torch.nn.Module` for leaks and for parameters that cannot learn.

`inputs` is an example batch of tokens or features, shaped [batch, length, ...]. A check leaves the
module, its gradients and the global random state as they were.
"""

from ablate.checks.findings import CheckError, Finding
from ablate.checks.gradients import reachability
from ablate.checks.invariance import causality, padding, rows
from ablate.checks.verdict import find_faults, require

__all__ = [
    "CheckError",
    "Finding",
    "causality",
    "find_faults",
    "padding",
    "reachability",
    "require",
    "rows",
]
