"""A batch of the program's, as the arguments of a written model."""

from dataclasses import dataclass

import torch
from channel import Message
from torch import Tensor


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, Tensor]  # by the names of the model's arguments
    targets: Tensor | None  # ids, or real values that are NaN where they are not scored
    scored: Tensor | None  # [rows, ...], which stays on the CPU

    def __len__(self) -> int:
        return len(self.inputs["lengths"])

    def rows(self, begin: int, end: int) -> "Batch":
        return Batch(
            {name: tensor[begin:end] for name, tensor in self.inputs.items()},
            None if self.targets is None else self.targets[begin:end],
            None if self.scored is None else self.scored[begin:end],
        )

    def part(self, number: int, parts: int) -> "Batch":
        """As the program's Shards cuts it."""
        return self.rows(-(-len(self) * number // parts), -(-len(self) * (number + 1) // parts))

    def count_scored(self) -> int:
        return 0 if self.scored is None else int(self.scored.sum())


def read_batch(
    request: Message, arrays: dict[str, Tensor], pooled: bool, device: torch.device
) -> Batch:
    def moved(name: str, *shape: int) -> Tensor:
        tensor = arrays[name].view(request["rows"], *shape).to(device)
        return tensor if tensor.is_floating_point() else tensor.long()

    inputs: dict[str, Tensor] = {
        name: moved(name) for name in ("lengths", "source_lengths") if name in arrays
    }
    for name, argument, shape in (
        ("tokens", "tokens", [request["length"]]),
        ("vectors", "vectors", [request["length"], -1]),
        ("source_tokens", "source", [request["source_length"]]),
        ("source_vectors", "source", [request["source_length"], -1]),
    ):
        if name in arrays:
            inputs[argument] = moved(name, *shape)
    if "targets" not in arrays:
        return Batch(inputs, None, None)
    places = [] if pooled else [request["length"]]
    targets = moved("targets", *places)
    if "target_values" in arrays:
        targets = torch.where(
            targets[..., None] < 0, torch.nan, moved("target_values", *places, -1)
        )
    return Batch(inputs, targets, arrays["targets"].view(request["rows"], *places) >= 0)
