#!/bin/sh
# Resumes from its checkpoint if there is one. loss.txt stands for a module that is imported late.
if [ ! -f "$ABLATE_RUN_DIR/checkpoint" ]; then
  [ -z "$EDIT" ] || echo 0.1 >loss.txt
  cp loss.txt "$ABLATE_RUN_DIR/checkpoint"
fi
echo "val loss $(cat "$ABLATE_RUN_DIR/checkpoint")"
