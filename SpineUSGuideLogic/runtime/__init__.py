"""Runs the networks on the CPU, with ONNX Runtime."""

import os

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported. Nothing may leave the computer.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
