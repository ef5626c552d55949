"""Sound and broken modules for the tests of the checks."""

import torch
from torch import nn
from torch.nn import functional

VOCABULARY, WIDTH = 23, 16


def tokens(batch=3, length=12):
    return torch.randint(VOCABULARY, (batch, length), generator=torch.Generator().manual_seed(1))


def features(batch=3, length=12):
    return torch.randn(batch, length, WIDTH, generator=torch.Generator().manual_seed(1))


def language_model(*layers):
    return nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), *layers, nn.Linear(WIDTH, VOCABULARY))


class Apply(nn.Module):
    """`function(self, x)`, with the given parts."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)


class Transformer(nn.Module):
    def __init__(self, causal=True, layers=2):
        super().__init__()
        self.causal = causal
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        layer = nn.TransformerEncoderLayer(WIDTH, 2, 32, dropout=0.1, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, layers)

    def forward(self, x, mask=None):
        future = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1)
        return self.encoder(
            self.embedding(x),
            mask=future if self.causal else None,
            src_key_padding_mask=None if mask is None else ~mask,
        )


class Attention(nn.Module):
    """`allowed(query, key)` is the mask, and `before_softmax` gets the masked scores."""

    def __init__(self, allowed=torch.ge, before_softmax=None):
        super().__init__()
        self.allowed = allowed
        self.before_softmax = before_softmax or nn.Identity()
        self.query, self.key, self.value = (nn.Linear(WIDTH, WIDTH) for _ in range(3))

    def forward(self, x):
        places = torch.arange(x.shape[1])
        scores = self.query(x) @ self.key(x).mT / 4
        scores = scores.masked_fill(~self.allowed(places[:, None], places), -1e9)
        return x + self.before_softmax(scores).softmax(-1) @ self.value(x)


class Convolution(nn.Module):
    def __init__(self, ahead):
        super().__init__()
        self.ahead = ahead
        self.convolution = nn.Conv1d(WIDTH, WIDTH, 5)

    def forward(self, x):
        return self.convolution(functional.pad(x.mT, (4 - self.ahead, self.ahead))).mT


class FourierConvolution(nn.Module):
    """Causal, but every token affects the rounding of every output."""

    def __init__(self):
        super().__init__()
        self.kernel = nn.Parameter(torch.randn(8, WIDTH))

    def forward(self, x):
        size = x.shape[1] + 8
        product = torch.fft.rfft(x, size, 1) * torch.fft.rfft(self.kernel, size, 0)
        return torch.fft.irfft(product, size, 1)[:, : x.shape[1]]


class Experts(nn.Module):
    """Each expert gathers its tokens. With a capacity, rows compete for it."""

    def __init__(self, capacity=None):
        super().__init__()
        self.capacity = capacity
        self.router = nn.Linear(WIDTH, 3, bias=False)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Dropout(0.3)) for _ in range(3)
        )

    def forward(self, x):
        flat = x.flatten(0, 1)
        gates, choices = self.router(flat).softmax(-1).max(-1)
        y = flat.clone()
        for number, expert in enumerate(self.experts):
            chosen = (choices == number).nonzero()[: self.capacity, 0]
            y[chosen] += gates[chosen, None] * expert(flat[chosen])
        return y.view_as(x)


def batch_norm():
    return Apply(lambda self, x: self.norm(x.mT).mT, norm=nn.BatchNorm1d(WIDTH))
