"""The choice among a kernel's variants for different instruction sets."""

import os


def usable_variants(names: list[str]) -> list[str]:
    """The processor's variants, fastest first. W2VLITE_VARIANT names a later one to start from, for tests."""
    first = os.environ.get("W2VLITE_VARIANT") or names[0]
    if first not in names:
        raise ValueError(f"W2VLITE_VARIANT must be one of {names} on this processor, not {first!r}")
    return names[names.index(first) :]
