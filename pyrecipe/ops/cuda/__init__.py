"""The CUDA back end, which hands tensors to csrc/cuda as addresses.

Work goes on torch's current stream, scratch memory comes from torch's allocator, and no call waits
for the device, apart from each kernel's check at its first use.
"""
