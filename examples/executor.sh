#!/bin/sh
# An executor whose "nodes" are folders under $1, and whose replicas are files:
#   allot exec -- examples/executor.sh /tmp/nodes
# Each step can be run twice. Names come from publishers, so they are checked before they become paths.
set -eu
for name in "${ALLOT_NODE-x}" "${ALLOT_FROM-x}" "${ALLOT_TO-x}" "${ALLOT_REPLICA-x}"; do
  case $name in */* | .*) exit 1 ;; esac
done
cd "$1"

mark() { mkdir -p "./$1" && echo "$2" >"./$1/$ALLOT_REPLICA"; }

case $ALLOT_COMMAND in
  start | unretire | demote) mark "$ALLOT_NODE" standby ;;
  promote) mark "$ALLOT_NODE" "primary of epoch $ALLOT_EPOCH" ;;
  retire) mark "$ALLOT_NODE" retired ;;
  stop) rm -f "./$ALLOT_NODE/$ALLOT_REPLICA" ;;
  move)
    [ "$ALLOT_OVERLAP" = false ] || mark "$ALLOT_TO" standby
    [ "$ALLOT_FROM_LOST" = true ] || rm -f "./$ALLOT_FROM/$ALLOT_REPLICA"
    mark "$ALLOT_TO" standby
    ;;
  fence) rm -f "./$ALLOT_NODE"/* ;;
  update) ;;
  *) exit 1 ;;
esac
