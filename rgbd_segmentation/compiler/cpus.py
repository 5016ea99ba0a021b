"""The CPUs that code can be compiled for, so that one machine can fill a cache for another."""

import platform

_V2 = ("cx16", "popcnt", "sse3", "sse4.1", "sse4.2", "ssse3")
_V3 = (*_V2, "avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")
_V4 = (*_V3, "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl")
_X86_LEVELS = {"x86-64-v4": _V4, "x86-64-v3": _V3, "x86-64-v2": _V2}

# LLVM's name for each portable CPU of this family, the fastest first, and the features it needs.
PORTABLE_CPUS = _X86_LEVELS if platform.machine() == "x86_64" else {"generic": ()}


def portable_cpus_within(features: str) -> list[str]:
    """Those whose code runs on a CPU that has these features, given as "+avx,-sse4a"."""
    present = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    return [name for name, needed in PORTABLE_CPUS.items() if present.issuperset(needed)]
