#!/bin/sh
# A user's trainer, whose loss depends on its settings and its seed. --fault makes it go wrong.
gain=0 rate=1 pause=0 fault=none
for argument; do
  case $argument in
    --gain=*) gain=${argument#*=} ;;
    --rate=*) rate=${argument#*=} ;;
    --pause=*) pause=${argument#*=} ;;
    --fault=*) fault=${argument#*=} ;;
  esac
done
seed=$ABLATE_SEED
echo "$seed $ABLATE_SPLIT $ABLATE_SLOT" >>started
echo "val loss 9"
sleep "$pause"

case $fault in
  crash) echo "out of ideas" >&2 && exit 3 ;;
  segv) kill -SEGV $$ ;;
  killed_once) mkdir "$ABLATE_RUN_DIR/tried" 2>/dev/null && kill -KILL $$ ;;
  hang) setsid sleep 1000 & sleep 1000 ;;
  nan) echo "val loss nan" && exit ;;
  half_line) printf '{"step": 1, "loss": 2}\n{"step": 2, "loss": 1.' >"$ABLATE_METRICS" && exit ;;
  invalid) echo '{"invalid": "it sees the future"}' >"$ABLATE_METRICS" && exit 1 ;;
  bar) printf '10%% val loss 7\r100%% val loss \033[1m1.5e-05\033[0m\r' && exit ;;
  flood) head -c 1000000000 /dev/zero && echo ;;
  edit) echo "# edited" >>trainer.sh ;;
  unseeded) seed=1 ;;
  held) mkdir held 2>/dev/null && until [ -e released ]; do sleep 0.2; done ;;
esac

noise=$(echo "$seed $gain $rate" | cksum | cut -d ' ' -f 1)
loss=$(awk "BEGIN { printf \"%.6f\", 2 - $gain + ($rate - 2) ^ 2 / 10 + $noise % 1000 / 50000 }")
echo "val loss $loss"
printf '{"step": 10, "loss": 9}\n{"step": 20, "loss": %s, "train_loss": 3}\n' "$loss" >>"$ABLATE_METRICS"
