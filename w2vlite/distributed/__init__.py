"""Training across machines, on Dask. Needs the extra "dask"."""

from ._train import train

__all__ = ["train"]
