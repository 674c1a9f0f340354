"""Small helpers, under gensim's names."""

from ._files import open_file as open
from ._trimming import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP, keep_vocab_item, prune_vocab

__all__ = ["RULE_DEFAULT", "RULE_DISCARD", "RULE_KEEP", "keep_vocab_item", "open", "prune_vocab"]
