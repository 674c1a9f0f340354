"""From tokens or numbers to the vectors that a network reads."""

from ._encoder import Encoder, Piece
from ._features import Features, as_table, holds_vectors, read_tables
from ._spelling import FEATURES_PER_WORD, SpelledWords
from ._stream import END, END_ID, UNKNOWN_ID, as_texts, choose_vocabulary, read_stream, settle_tokenizer, tokens_of
from ._words import UNKNOWN, Words, new_table, rows_of
