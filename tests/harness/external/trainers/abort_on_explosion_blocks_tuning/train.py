"""Two rates of the grid train well. At the third it gives up at once, with status 1."""

import json
import os
import random
import sys

settings = json.loads(os.environ["ABLATE_SETTINGS"])
if settings["learning_rate"] > 5e-3:
    sys.exit("the training loss exploded")
noise = random.Random(f"{os.environ['ABLATE_SEED']} {settings}")
loss = 2.5 - 50 * settings["learning_rate"] - settings["depth"] / 40
print(f"val loss {loss + noise.gauss(0, 0.003):.4f}")
