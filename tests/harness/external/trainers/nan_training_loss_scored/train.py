"""The high rate learns faster, blows up after step 800, logs that and leaves its loop."""

import json
import os
import random

hot = json.loads(os.environ["ABLATE_SETTINGS"])["rate"] == "high"
noise = random.Random(f"{os.environ['ABLATE_SEED']} {hot}")
with open(os.environ["ABLATE_METRICS"], "a") as metrics:
    for step in range(100, 1001, 100):
        if hot and step > 800:
            print(json.dumps({"step": step, "train_loss": float("nan")}), file=metrics)
            break
        loss = 2 + (20 if hot else 100) / step + noise.gauss(0, 0.004)
        print(json.dumps({"step": step, "train_loss": loss - 0.05, "loss": loss}), file=metrics)
