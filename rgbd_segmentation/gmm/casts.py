"""Conversions that keep kernels fast. To a type checker their results are plain numbers."""

from typing import Any

import numpy as np

single: Any = np.float32  # mixed with a Python float, a float32 would widen
unsigned: Any = np.uint32  # divides several times faster
