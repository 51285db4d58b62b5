# The build and verify command of the pinned queues. Its argument is `build` or `verify`.
# A file named build-HOLD-x makes a build wait for the gate of that name, and build-BAD fails the scope that has it.
echo "testing $LANDQ_HEAD_SHA"
for gate in $(find . -name "$1-HOLD-*" | sed 's|.*/||'); do
  until [ -e "$GATES/open-$gate" ] || [ -e "$GATES/open-all" ]; do sleep 0.1; done
done
for scope in $(echo "$LANDQ_SCOPES" | tr , ' ' | sed 's/[*]/./'); do
  if [ -n "$(find "$scope" -name "$1-BAD" 2>/dev/null)" ]; then echo 'a test failed: 1 ≠ 2'; exit 1; fi
done
