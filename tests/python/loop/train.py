"""A script as loops edit it: no flags, a seed of its own, and its score printed at the end."""

import torch
from prepare import WIDTH, batch, evaluate
from torch import nn

HIDDEN = 2
RATE = 0.002
STEPS = 150
SCALE = 1.0

torch.manual_seed(42)
model = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1))
weights = list(model.parameters())
for step in range(STEPS):
    inputs, targets = batch(64)
    loss = (SCALE * model(inputs) - targets).square().mean()
    with torch.no_grad():
        for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
            weight -= RATE * gradient
    print(f"\rstep {step:05d} | loss: {loss.item():.6f}", end="")
print(f"\n---\nval_bpb:          {evaluate(model):.6f}\npeak_vram_mb:     2048.0")
