"""Exports a trained model to ONNX."""
