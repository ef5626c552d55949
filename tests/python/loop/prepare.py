"""The data and the scoring, which no edit may touch."""

import torch

WIDTH = 8


def _targets(inputs):
    return inputs.mean(1, keepdim=True) * 3 + inputs[:, :1].square()


def batch(size):
    inputs = torch.randn(size, WIDTH)
    return inputs, _targets(inputs)


def evaluate(model):
    inputs = (torch.arange(2048.0 * WIDTH).square() * 0.37).sin().view(-1, WIDTH) * 1.4
    return (model(inputs) - _targets(inputs)).square().mean().item()
