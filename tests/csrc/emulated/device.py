"""The emulated GPU's properties, which a test may change, and what its tests share."""

import ctypes

import _pyrecipe_cuda
import torch

from pyrecipe.ops.cuda import launch

LIBRARY = ctypes.CDLL(_pyrecipe_cuda.__file__)
CPU = torch.device("cpu")
RAGGED = (4, 4, *[3] * 8, *[2] * 25, 1, 1)  # Over 32 sequences, and then fewer at each step.
# Multiprocessors, and the shared memory that a block can have.
GPUS = {
    "H100": (132, 227 << 10),
    "A100": (108, 163 << 10),
    "4090": (128, 99 << 10),
    "T4": (40, 64 << 10),
}


class Properties(ctypes.Structure):
    _names = "processors shared cooperative static_shared launches products lost_arrivals"
    _fields_ = [(name, ctypes.c_int) for name in _names.split()]


DEVICE = Properties.in_dll(LIBRARY, "emulated_device")


def plan(path, format, hidden, batch, directions=1):
    return launch.plan.__wrapped__(CPU, path, format, hidden, batch, directions)
