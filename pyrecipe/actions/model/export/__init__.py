"""Exports a trained model to ONNX, and reads recipes with the result."""
