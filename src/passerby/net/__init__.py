"""A tiny whole-frame network, run by ONNX Runtime."""
