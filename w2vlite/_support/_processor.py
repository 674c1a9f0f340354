"""The machine that we run on: its instruction sets, and the memory that we take of it."""

import os
import sys
from pathlib import Path


def peak_megabytes() -> float | None:
    """This process's peak resident memory, where the system tells."""
    if sys.platform == "linux":  # where ru_maxrss would start from the parent's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**10
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return None


def usable_variants(names: list[str]) -> list[str]:
    """The processor's variants, fastest first. W2VLITE_VARIANT names a later one to start from, for tests."""
    first = os.environ.get("W2VLITE_VARIANT") or names[0]
    if first not in names:
        raise ValueError(f"W2VLITE_VARIANT must be one of {names} on this processor, not {first!r}")
    return names[names.index(first) :]
