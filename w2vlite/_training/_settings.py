"""The training settings."""

from dataclasses import dataclass

from .._support import thread_count

KERNELS = ("auto", "blas", "gensim")

_REPLICAS_FOR_ALL_CORES, _MOST_REPLICAS = 8, 256


@dataclass(frozen=True)
class Settings:
    """The settings that stay the same throughout an epoch, under gensim's names. Whoever makes one has checked them."""

    sg: bool
    window: tuple[int, int]  # the words to the left and to the right
    shrink_windows: bool
    cbow_mean: bool
    cbow_corrected: bool
    negative: int
    ns_exponent: float
    softmax: bool
    sample: float
    batch_words: int
    kernel: str
    workers: int
    compute_loss: bool
    deterministic: bool

    @property
    def planned_threads(self) -> int:
        """The number of threads that the work is divided for.

        In a deterministic run it does not depend on the cores.
        """
        if not self.deterministic:
            return thread_count(self.workers)
        return _REPLICAS_FOR_ALL_CORES if self.workers == -1 else min(self.workers, _MOST_REPLICAS)

    @property
    def divides_error(self) -> bool:
        """Whether each word of a CBOW context gets only its share of the error.

        The true gradient divides the error where the input was a mean. gensim divides it where the input was a sum.
        """
        return self.cbow_mean == self.cbow_corrected
