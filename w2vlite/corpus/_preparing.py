"""From a line of raw text to the tokens that are trained on."""

import unicodedata
from dataclasses import dataclass

from ._phrases import FrozenPhrases
from ._tokenizers import TOKENIZERS


def composed(text: str) -> str:
    """With each accent joined to its letter, as most programs write it. The tokenizers would split off the others."""
    return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class Preparation:
    """A `tokenizer` for `TextsCorpus`, which can be sent to another process."""

    tokenizer: str | None  # a name in TOKENIZERS, or None to split at white space
    lowercase: bool
    phrases: FrozenPhrases | None = None

    def __call__(self, line: str) -> list[str]:
        """The line's tokens."""
        line = composed(line.lower() if self.lowercase else line)
        tokens = TOKENIZERS[self.tokenizer](line) if self.tokenizer else line.split()
        return tokens if self.phrases is None else self.phrases._joined(tokens)

    def if_needed(self) -> "Preparation | None":
        """None where the readers' own splitting, in C, gives the same."""
        return self if self.tokenizer or self.lowercase or self.phrases is not None else None
