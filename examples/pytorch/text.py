"""Bytes of the language reference that ships with Python, as windows of tokens."""

from pydoc_data.topics import topics

import torch
from torch import Tensor

VOCABULARY = 128
_BLOCK = 1024


def load(split: str) -> Tensor:
    """Of every ten blocks, one is for validation and one for testing."""
    text = " ".join(" ".join(topics[name] for name in sorted(topics)).split())
    # Topics repeat one another, which would put held-out sentences in the training text.
    text = ". ".join(dict.fromkeys(text.split(". ")))
    tokens = torch.tensor(list(text.encode("ascii", "ignore")))
    blocks = tokens[: len(tokens) // _BLOCK * _BLOCK].view(-1, _BLOCK)
    place = torch.arange(len(blocks)) % 10
    return blocks[{"train": place < 8, "validation": place == 8, "test": place == 9}[split]]


def sample(blocks: Tensor, count: int, length: int, generator: torch.Generator) -> Tensor:
    """[count, length + 1]: the inputs, and the last one's target."""
    rows = torch.randint(len(blocks), (count, 1), generator=generator)
    starts = torch.randint(_BLOCK - length, (count, 1), generator=generator)
    return blocks[rows, starts + torch.arange(length + 1)]


def tile(blocks: Tensor, length: int) -> Tensor:
    """All of the text, in windows like those of `sample`."""
    return blocks.unfold(1, length + 1, length).flatten(0, 1)
