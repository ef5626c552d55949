import os
import random
import sys

import model

random.seed(os.environ["ABLATE_SEED"] + " ".join(sys.argv))
print("val loss", 2 - model.GAIN + random.gauss(0, 0.005))
