"""Checks that outputs ignore what they must: later inputs, padding and other rows."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor, nn

from ablate.checks.findings import Finding, Mode
from ablate.checks.outputs import Change, default_tolerance, first_change
from ablate.checks.subject import NOISE, Forward, MaskedForward, Subject, plain_forward

_MODES: tuple[Mode, ...] = ("evaluation", "training")
_SAMPLES_ACROSS_SHAPES = 3
_SLACK_ACROSS_SHAPES = 10


def causality(
    module: nn.Module,
    inputs: Tensor,
    forward: Forward = plain_forward,
    *,
    noise: float = NOISE,
    tolerance: float | None = None,
) -> Finding | None:
    """Outputs must ignore later inputs, and how many there are."""

    def examine(trial: _Trial) -> Finding | None:
        length = inputs.shape[1]
        if length < 2:
            raise ValueError("causality needs inputs of at least two positions")
        if trial.output.shape[:2] != inputs.shape[:2]:
            raise ValueError(
                f"causality needs an output shaped [{len(inputs)}, {length}, ...], not "
                f"{list(trial.output.shape)}; pass forward= to get one for every position"
            )
        for cut in _cuts(length):
            if leak := _find_leak(trial, cut):
                return leak
        kept = max(length * 2 // 3, 1)
        return trial.across_shapes(slice(None), kept, forward, "the number of later inputs")

    return _run("causality", module, inputs, forward, noise, tolerance, examine)


def padding(
    module: nn.Module,
    inputs: Tensor,
    forward: MaskedForward,
    *,
    noise: float = NOISE,
    tolerance: float | None = None,
) -> Finding | None:
    """Outputs must ignore what the padding at the end of a row holds, and how much there is.

    `forward(module, inputs, mask)` gets a mask of [batch, length] that is true on real inputs.
    """

    def mask_for(batch: Tensor) -> Tensor:
        count, length = batch.shape[:2]
        # From half of the length up. The last of several rows is full, as in a real batch.
        lengths = torch.linspace(length // 2, length, count, device=batch.device).long()
        return torch.arange(length, device=batch.device) < lengths[:, None]

    def padded(module: nn.Module, batch: Tensor) -> object:
        return forward(module, batch, mask_for(batch))

    def examine(trial: _Trial) -> Finding | None:
        real = mask_for(inputs)
        other = trial.subject.redrawn(trial.inputs)
        other[real] = trial.inputs[real]
        if change := trial.change(other):
            return trial.finding(change, "what the padding holds")
        kept = int(real[0].sum())
        return trial.across_shapes(slice(0, 1), kept, unpadded(forward), "the amount of padding")

    if isinstance(inputs, Tensor) and inputs.shape[1:2] == (1,):
        raise ValueError("padding needs inputs of at least two positions")
    return _run("padding", module, inputs, padded, noise, tolerance, examine, mask_for)


def rows(
    module: nn.Module,
    inputs: Tensor,
    forward: Forward = plain_forward,
    *,
    noise: float = NOISE,
    tolerance: float | None = None,
) -> Finding | None:
    """A row's outputs must ignore the other rows, and its place among them."""

    def examine(trial: _Trial) -> Finding | None:
        last = len(inputs) - 1
        if last == 0:
            raise ValueError("the check of rows needs inputs of at least two rows")
        for row in (0, last):
            other = trial.subject.redrawn(trial.inputs)
            other[row] = trial.inputs[row]
            if change := trial.change(other, rows=slice(row, row + 1)):
                return trial.finding(change, "another row of the batch")
        return trial.across_shapes(slice(last, None), None, forward, "how the batch is split")

    return _run("rows", module, inputs, forward, noise, tolerance, examine)


def unpadded(forward: MaskedForward) -> Forward:
    def call(module: nn.Module, batch: Tensor) -> object:
        return forward(module, batch, batch.new_ones(batch.shape[:2], dtype=torch.bool))

    return call


class _Trial:
    """The example's output in one mode, and comparisons with it."""

    def __init__(
        self,
        check: str,
        subject: Subject,
        forward: Forward,
        mode: Mode,
        tolerance: float | None,
        real: Tensor | None,
    ) -> None:
        self.check, self.subject, self.forward, self.mode = check, subject, forward, mode
        self.inputs = subject.inputs
        output = subject.observe(forward, self.inputs, mode)
        self.pooled = output.shape[:2] != self.inputs.shape[:2]
        self._real = None if self.pooled else real
        self.output = self._comparable(output)
        self.tolerance = default_tolerance(output) if tolerance is None else tolerance

    def _comparable(self, output: Tensor) -> Tensor:
        if self.pooled:
            return output.unsqueeze(1)
        if self._real is not None:
            output[~self._real.to(output.device)] = 0
        return output

    def _observe(self, inputs: Tensor) -> Tensor:
        return self._comparable(self.subject.observe(self.forward, inputs, self.mode))

    def change(
        self, other: Tensor, rows: slice = slice(None), end: int | None = None
    ) -> Change | None:
        """How the outputs of these rows, before position `end`, differ on other inputs."""
        after = self._observe(other)
        change = first_change(self.output[rows, :end], after[rows, :end], self.tolerance)
        return change and change._replace(row=change.row + (rows.start or 0))

    def across_shapes(
        self, rows: slice, end: int | None, forward: Forward, cause: str
    ) -> Finding | None:
        """Compares a part of the batch, run alone, with the same part of the whole."""
        if self.mode == "training":  # dropout draws other masks for other shapes
            return None
        inputs, change = self.inputs, None
        # Rounding can tip a tie between experts, so a fault counts only if every sample shows it.
        for _ in range(_SAMPLES_ACROSS_SHAPES):
            whole = self._observe(inputs)[rows, :end]
            try:
                part = self.subject.observe(forward, inputs[rows, :end], self.mode)
            except (AssertionError, IndexError, RuntimeError, ValueError):
                return None  # the module takes only one shape
            if self.pooled:
                part = part.unsqueeze(1)
            if part.shape != whole.shape:
                return None
            change = first_change(whole, part, self.tolerance * _SLACK_ACROSS_SHAPES)
            if change is None:
                return None
            inputs = self.subject.redrawn(inputs)
        assert change is not None
        return self.finding(change._replace(row=change.row + (rows.start or 0)), cause)

    def finding(self, change: Change, cause: str) -> Finding:
        position = None if self.pooled else change.position
        output = "the output" if self.pooled else f"output {position}"
        message = f"{output} of row {change.row} changes by {change.size:.2g} with {cause}"
        return Finding(self.check, message, self.mode, change.row, position, size=change.size)


def _run(
    check: str,
    module: nn.Module,
    inputs: Tensor,
    forward: Forward,
    noise: float,
    tolerance: float | None,
    examine: Callable[[_Trial], Finding | None],
    mask_for: Callable[[Tensor], Tensor] | None = None,
) -> Finding | None:
    with torch.inference_mode(False):
        for amount in (noise, noise / 10, 0):  # a NaN may be the noise's doing
            subject = Subject(module, inputs, amount)
            real = mask_for(inputs) if mask_for else None
            trials = [_Trial(check, subject, forward, mode, tolerance, real) for mode in _MODES]
            spoiled = [trial for trial in trials if trial.output.isnan().any()]
            if not spoiled:
                break
        else:
            return Finding("finiteness", "an output is NaN", spoiled[0].mode)
        for trial in trials:
            if change := trial.change(trial.inputs):
                finding = trial.finding(change, "nothing but a second call")
                return replace(finding, check="repeatability")
            if fault := examine(trial):
                return fault
    return None


def _cuts(length: int) -> list[int]:
    """Every cut of a short row. Of a long one: inside blocks, on their edges, and at both ends."""
    if length <= 32:
        return list(range(1, length))
    edges = [2**power for power in range(length.bit_length())]
    return sorted({cut for cut in [*edges, 3, 7, 96, length // 2 | 1, length - 1] if cut < length})


def _find_leak(trial: _Trial, cut: int) -> Finding | None:
    """Bisects for the last input that reaches an output before `cut`."""
    other = trial.subject.redrawn(trial.inputs)

    def leak_from(start: int) -> Change | None:
        return trial.change(torch.cat([trial.inputs[:, :start], other[:, start:]], 1), end=cut)

    leak = leak_from(cut)
    if leak is None:
        return None
    low, high = cut, trial.inputs.shape[1]
    while high - low > 1:
        middle = (low + high) // 2
        if later := leak_from(middle):
            leak, low = later, middle
        else:
            high = middle
    return replace(trial.finding(leak, f"input {low}"), source=low)
