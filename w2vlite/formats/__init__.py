"""File formats. They deal in arrays and plain values, and know nothing of models."""

from ._gensim import gensim_class
from ._saveload import SaveLoad, fields, on_class_only
from ._stored import Stored
from ._tables import Table, read_table, write_table
from ._values import ragged
from ._word2vec_read import detect_format, read_counts, read_vectors
from ._word2vec_write import encode_keys, format_any_row, write_counts, write_rows
