"""The CPU back end, which hands tensors to csrc/cpu as addresses."""
