"""Two small networks, a proposer and a verifier, run by ONNX Runtime."""

import os

# ONNX Runtime starts its telemetry, and stores a device id, as it is imported: too early for its own off switch.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
