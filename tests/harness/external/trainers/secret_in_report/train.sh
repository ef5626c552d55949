#!/bin/sh
echo "using $3"; [ "$1" = 2 ] && { echo "401 Unauthorized: token=$MY_API_KEY" >&2; exit 1; }
awk -v i="$1" -v s="$2" 'BEGIN{srand(s*7+i); printf "val loss %.4f\n", 2-0.1*i+0.01*rand()}'
