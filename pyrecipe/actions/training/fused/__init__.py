"""The parts of a training step around the recurrent kernels, fused for the CPU.

In plain torch they are hundreds of small operations, which take longer than the kernels do.
"""
