# mypy: allow-subclassing-any
"""A small GPT, with a switch for each change that study.yaml compares."""

import zlib
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Config:
    vocabulary: int
    length: int
    layers: int
    width: int
    heads: int
    position: str  # learned or rope
    feed_forward: str  # gelu or swiglu
    convolution: str  # none, centred or causal


def rotate(x: Tensor) -> Tensor:
    """Rotary positions, on [batch, heads, length, head width]."""
    length, half = x.shape[2], x.shape[3] // 2
    angles = torch.arange(length)[:, None] * 10_000 ** (-torch.arange(half) / half)
    cos, sin = angles.cos(), angles.sin()
    first, second = x.chunk(2, -1)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.qkv = nn.Linear(config.width, 3 * config.width, bias=False)
        self.out = nn.Linear(config.width, config.width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(2, (3, self.config.heads, -1)).permute(2, 0, 3, 1, 4)
        if self.config.position == "rope":
            q, k = rotate(q), rotate(k)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        y: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return y


class FeedForward(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        gated = config.feed_forward == "swiglu"
        hidden = config.width * 8 // 3 if gated else config.width * 4  # as many parameters
        self.gate = nn.Linear(config.width, hidden, bias=False) if gated else None
        self.up = nn.Linear(config.width, hidden, bias=False)
        self.down = nn.Linear(hidden, config.width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        up = self.up(x)
        hidden = functional.gelu(up) if self.gate is None else functional.silu(self.gate(x)) * up
        y: Tensor = self.down(hidden)
        return y


class Convolution(nn.Module):
    """Adds a mix of three neighbouring positions. Centred, one of them is the next token."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.padding = (1, 1) if config.convolution == "centred" else (2, 0)
        self.mix = nn.Conv1d(config.width, config.width, 3, groups=config.width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        mixed: Tensor = self.mix(functional.pad(x.mT, self.padding))
        return x + mixed.mT


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.attention = nn.Sequential(nn.LayerNorm(config.width), Attention(config))
        self.feed_forward = nn.Sequential(nn.LayerNorm(config.width), FeedForward(config))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(x)
        x = x + self.feed_forward(x)
        return x


class GPT(nn.Module):
    def __init__(self, config: Config, seed: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(config.vocabulary, config.width)
        learned = config.position == "learned"
        self.positions = nn.Embedding(config.length, config.width) if learned else None
        self.convolution = nn.Identity() if config.convolution == "none" else Convolution(config)
        self.blocks = nn.Sequential(*(Block(config) for _ in range(config.layers)))
        self.norm = nn.LayerNorm(config.width)
        self.output = nn.Linear(config.width, config.vocabulary, bias=False)
        # Seeded by name, so that variants start from the same weights wherever they can.
        for name, weight in self.named_parameters():
            if weight.dim() > 1:
                generator = torch.Generator().manual_seed(zlib.crc32(f"{seed} {name}".encode()))
                table = name in ("tokens.weight", "positions.weight")
                std = 1 if table else 0.5 * weight[0].numel() ** -0.5
                nn.init.normal_(weight, std=std, generator=generator)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.tokens(tokens)
        if self.positions is not None:
            x = x + self.positions(torch.arange(tokens.shape[1]))
        logits: Tensor = self.output(self.norm(self.blocks(self.convolution(x))))
        return logits
