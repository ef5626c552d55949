#!/bin/sh
echo "{'eval_loss': 2.$ABLATE_SEED, 'epoch': 1.0}"
