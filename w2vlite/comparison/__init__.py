"""The measurements behind `w2vlite compare`. Nothing here is public."""

from ._running import compare
