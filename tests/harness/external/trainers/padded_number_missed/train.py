"""Prints the loss in a field of fixed width, so values under 10 get a second space."""

import json
import os
import random

final = json.loads(os.environ["ABLATE_SETTINGS"])["final"]
noise = random.Random(f"{os.environ['ABLATE_SEED']} {final}")
for step in range(0, 1001, 250):
    loss = final + (10.83 - final) / (1 + step) + noise.gauss(0, 0.01)
    print(f"step {step} val loss {loss:7.4f}")
