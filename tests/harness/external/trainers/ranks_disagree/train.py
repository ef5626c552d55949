"""Two ranks each log the loss of their own half of the data. Only their order differs by row."""

import json
import os
import random

slowest = json.loads(os.environ["ABLATE_SETTINGS"])["slowest"]
noise = random.Random(f"{os.environ['ABLATE_SEED']} {slowest}")
with open(os.environ["ABLATE_METRICS"], "a") as metrics:
    for step in (100, 200, 300):
        for rank in (1 - slowest, slowest):
            loss = 2 + 30 / step - 0.2 * rank + noise.gauss(0, 0.003)
            print(json.dumps({"step": step, "loss": loss}), file=metrics)
