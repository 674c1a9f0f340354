"""From a line of raw text to the tokens that are trained on."""

from dataclasses import dataclass

from ._phrases import FrozenPhrases
from ._tokenizers import Tokenizer


@dataclass(frozen=True)
class PhraseTokenizer:
    """A `tokenizer` that also joins phrases, and can be sent to another process."""

    tokenizer: Tokenizer
    phrases: FrozenPhrases

    def __call__(self, line: str) -> list[str]:
        """Return the line's tokens."""
        return self.phrases._joined(self.tokenizer(line))
