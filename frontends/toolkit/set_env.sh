# Build scripts source this file of the vendor's toolkit for its variables. `ptosim exec` has set them already.
if [ -z "${PTOSIM_LAUNCH_LOG:-}" ]; then
  echo "This toolkit is ptosim's, and works only under ptosim exec. For a whole shell, run: ptosim exec bash" >&2
  return 1
fi
