"""Both rows learn alike. One is stopped part-way and still exits with status 0."""

import json
import os
import random

stop_at = json.loads(os.environ["ABLATE_SETTINGS"])["stop_at"]
noise = random.Random(f"{os.environ['ABLATE_SEED']} {stop_at}")
for step in range(100, stop_at + 1, 100):
    print(f"step {step}/1000 val loss {2 + 100 / step + noise.gauss(0, 0.004):.4f}")
