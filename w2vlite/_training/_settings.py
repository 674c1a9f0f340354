"""How to train."""

from dataclasses import dataclass

KERNELS = ("auto", "blas", "gensim")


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

    @property
    def divides_error(self) -> bool:
        """Whether each word of a CBOW context gets only its share of the error.

        The true gradient divides the error where the input was a mean. gensim divides it where the input was a sum.
        """
        return self.cbow_mean == self.cbow_corrected
