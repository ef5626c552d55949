"""Runs all the checks, and makes a failure the verdict of the run's row."""

from collections.abc import Collection

from torch import Tensor, nn

from ablate.checks.findings import CheckError, Finding
from ablate.checks.gradients import reachability
from ablate.checks.invariance import causality, padding, rows, unpadded
from ablate.checks.subject import NOISE, Forward, MaskedForward, plain_forward
from ablate.metrics import mark_invalid


def find_faults(
    module: nn.Module,
    inputs: Tensor,
    forward: Forward | None = None,
    *,
    causal: bool = True,
    masked: MaskedForward | None = None,
    ignore: Collection[str] = (),
    noise: float = NOISE,
    tolerance: float | None = None,
) -> list[Finding]:
    """Checks rows and reachability, causality if `causal`, and padding if given `masked`."""
    forward = forward or (unpadded(masked) if masked else plain_forward)
    findings = []
    if causal:
        findings.append(causality(module, inputs, forward, noise=noise, tolerance=tolerance))
    if masked:
        findings.append(padding(module, inputs, masked, noise=noise, tolerance=tolerance))
    findings.append(rows(module, inputs, forward, noise=noise, tolerance=tolerance))
    findings.append(reachability(module, inputs, forward, noise=noise, ignore=ignore))
    # Each check finds the same NaN, or the same failure to repeat.
    return list({finding.check: finding for finding in findings if finding}.values())


def require(
    module: nn.Module,
    inputs: Tensor,
    forward: Forward | None = None,
    *,
    causal: bool = True,
    masked: MaskedForward | None = None,
    ignore: Collection[str] = (),
    noise: float = NOISE,
    tolerance: float | None = None,
) -> None:
    """Raises CheckError if `find_faults` finds any. Under ablate, the row becomes `invalid`."""
    findings = find_faults(
        module,
        inputs,
        forward,
        causal=causal,
        masked=masked,
        ignore=ignore,
        noise=noise,
        tolerance=tolerance,
    )
    if findings:
        error = CheckError(findings)
        mark_invalid(str(error))
        raise error
