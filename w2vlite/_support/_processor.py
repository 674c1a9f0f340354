"""Describes this machine: its cores, its instruction sets, and this process's memory use."""

import contextlib
import functools
import itertools
import os
import re
import sys
import warnings
from pathlib import Path

_SLOW_BUILD = (
    "w2vlite was built without its fast kernels, so it is several times slower; "
    "install a wheel, or build it with clang-cl on the PATH"
)


def core_count() -> int:
    """Return the cores that this process may run on, or fewer if its container has a quota of time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_core_quotas()])


@functools.cache
def _core_quotas(root: str = "/") -> list[int]:
    """Return the CPU quotas, in cores, of this process's Linux control groups and their parents."""
    quotas = []
    with contextlib.suppress(OSError):
        for line in Path(root, "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            mounts = {controllers, ",".join(sorted(controllers.split(",")))}  # RHEL 7 lists them in another order
            for mount, group in itertools.product(mounts, (own := Path(path.lstrip("/")), *own.parents)):
                with contextlib.suppress(OSError, ValueError):  # no such file, or the quota "max"
                    folder = Path(root, "sys/fs/cgroup", mount, group)
                    quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                    quotas += [-(-quota // period)] * (quota > 0)
    return quotas


def peak_megabytes() -> float | None:
    """Return this process's peak resident memory, or None if the system does not report it."""
    if sys.platform == "linux":  # where ru_maxrss would start from the parent's peak
        with contextlib.suppress(OSError):
            if peak := re.search(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes()):  # gVisor has none
                return int(peak[1]) / 2**10
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return None


def usable_variants(names: list[str]) -> list[str]:
    """Return the processor's variants, fastest first. W2VLITE_VARIANT names a later one to start from, for tests."""
    if names == ["blas"]:
        warnings.warn(_SLOW_BUILD, RuntimeWarning, stacklevel=1)
    first = os.environ.get("W2VLITE_VARIANT") or names[0]
    if first not in names:
        raise ValueError(f"W2VLITE_VARIANT must be one of {names} on this processor, not {first!r}")
    return names[names.index(first) :]
