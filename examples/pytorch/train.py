"""Trains the GPT of model.py once. It also runs without ablate: `python train.py --help`."""

import argparse
import dataclasses
import os

import torch
from torch import Tensor
from torch.nn import functional

import ablate
import text
from ablate import checks
from model import GPT, Config


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--learning_rate", type=float, default=1e-2)
    parser.add_argument("--length", type=int, default=16)
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--width", type=int, default=48)
    parser.add_argument("--heads", type=int, default=4)
    parser.add_argument("--position", choices=["learned", "rope"], default="learned")
    parser.add_argument("--feed_forward", choices=["gelu", "swiglu"], default="gelu")
    parser.add_argument("--convolution", choices=["none", "centred", "causal"], default="none")
    parser.set_defaults(vocabulary=text.VOCABULARY)
    return parser.parse_args()


def loss_on(model: GPT, windows: Tensor) -> Tensor:
    return functional.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())


def main() -> None:
    settings = parse_settings()
    torch.set_num_threads(1)
    config = Config(*(getattr(settings, field.name) for field in dataclasses.fields(Config)))
    model = GPT(config, settings.seed)
    training = text.load("train")
    held_out = text.tile(text.load(os.environ.get("ABLATE_SPLIT", "validation")), config.length)

    checks.require(model, text.tile(training, config.length)[:4, :-1])

    optimizer = torch.optim.AdamW(model.parameters(), settings.learning_rate, betas=(0.9, 0.98))
    batches = torch.Generator().manual_seed(settings.seed)  # the same for every variant
    for step in range(1, settings.steps + 1):
        # A linear warm-up over a tenth of the steps, then a linear decay.
        rate = min(10 * step, (settings.steps + 1 - step) / 0.9) / settings.steps
        optimizer.param_groups[0]["lr"] = settings.learning_rate * rate
        loss = loss_on(model, text.sample(training, settings.batch, config.length, batches))
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        if step % 50 == 0 or step == settings.steps:
            with torch.no_grad():
                held_out_loss = loss_on(model, held_out)
            ablate.log(step=step, loss=held_out_loss, training_loss=loss)
            print(f"step {step}: held-out loss {held_out_loss:.4f}")


if __name__ == "__main__":
    main()
