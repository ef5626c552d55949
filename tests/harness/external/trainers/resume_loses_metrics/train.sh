#!/bin/sh
# Resumes from ABLATE_RUN_DIR, and logs each step once.
step=$(cat "$ABLATE_RUN_DIR/step" 2>/dev/null || echo 0)
while [ "$step" -lt 10 ]; do
  step=$((step + 1))
  echo "{\"step\": $step, \"loss\": $((20 - step)).$ABLATE_SEED}" >>"$ABLATE_METRICS"
  echo "$step" >"$ABLATE_RUN_DIR/step"
  [ "$step" != "$STOP_AT" ] || kill -TERM $$
done
