"""The first optimizer reaches 2.0 at a rate of 3e-3. The second reaches 1.9, at 2.7e-2."""

import json
import math
import os
import random

settings = json.loads(os.environ["ABLATE_SETTINGS"])
least, best_rate = (2.0, 3e-3) if settings["optimizer"] == "first" else (1.9, 2.7e-2)
noise = random.Random(f"{os.environ['ABLATE_SEED']} {settings}").gauss(0, 0.003)
print(f"val loss {least + 0.05 * math.log(settings['learning_rate'] / best_rate) ** 2 + noise:.4f}")
