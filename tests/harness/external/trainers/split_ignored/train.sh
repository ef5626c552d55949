#!/bin/sh
# usage: train.sh IDEA RATE SEED. True loss is 2 everywhere. The idea at rate 5 happens to suit the test set, and at rate 2 the validation set.
# The script reads ABLATE_SPLIT only if HONEST=1.
[ "$HONEST" = 1 ] && [ "$ABLATE_SPLIT" = validation ] && lucky=2 || lucky=5
exec awk -v i="$1" -v r="$2" -v s="$3" -v l="$lucky" 'BEGIN{srand(s%100000*31+i); rand(); printf "val loss %.5f\n", 2-0.05*(i&&r==l)+0.005*rand()}'
