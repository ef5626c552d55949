"""Picks the tensors out of whatever a module returns, and compares them."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch
from torch import Tensor

_MAIN_NAMES = ("logits", "last_hidden_state")


class Change(NamedTuple):
    row: int
    position: int
    size: float


def all_tensors(returned: object) -> Iterator[Tensor]:
    """In order, but for the members that Hugging Face's models mean as their output."""
    if isinstance(returned, Tensor):
        yield returned
    elif isinstance(returned, list | tuple) and not hasattr(returned, "_asdict"):
        for item in returned:
            yield from all_tensors(item)
    else:
        members = _members(returned)
        for name in sorted(members, key=lambda name: name not in _MAIN_NAMES):
            yield from all_tensors(members[name])


def _members(returned: object) -> Mapping[str, object]:
    if isinstance(returned, Mapping):
        return returned
    if hasattr(returned, "_asdict"):
        return dict(returned._asdict())
    if dataclasses.is_dataclass(returned):
        return {field.name: getattr(returned, field.name) for field in dataclasses.fields(returned)}
    return {name: getattr(returned, name) for name in _MAIN_NAMES if hasattr(returned, name)}


def main_output(returned: object, batch: int) -> Tensor:
    """The first tensor with a row for each of the batch's, which passes over a loss."""
    tensors = list(all_tensors(returned))
    for tensor in tensors:
        if tensor.dim() > 0 and len(tensor) == batch:
            return tensor
    raise ValueError(
        f"expected an output shaped [{batch}, ...], but got {[list(t.shape) for t in tensors]}; "
        "pass forward= to put the batch first"
    )


def default_tolerance(output: Tensor) -> float:
    """Not zero, since experts and FFTs round differently when other tokens change."""
    return max(1e-4, 2 * float(torch.finfo(output.dtype).eps)) if output.is_floating_point() else 0


def first_change(before: Tensor, after: Tensor, tolerance: float) -> Change | None:
    """The first position of [batch, length, ...] to move by `tolerance` of the largest value."""
    before, after = (side.cpu().double().reshape(*side.shape[:2], -1) for side in (before, after))
    # A masked logit is a huge negative number, and says nothing of the others' scale.
    scale = float(before.where(before > -1e4, 0).nan_to_num(0, 0, 0).abs().max())
    same = (before == after) | (before.isnan() & after.isnan())
    sizes = (before - after).abs().nan_to_num(math.inf, math.inf).masked_fill(same, 0).amax(2)
    changed = (sizes > tolerance * scale).any(0).nonzero()
    if len(changed) == 0:
        return None
    position = int(changed[0])
    row = int(sizes[:, position].argmax())
    return Change(row, position, float(sizes[row, position]))
