"""File formats. They deal in arrays and plain values, and know nothing of models."""

from . import _facebook as facebook
from ._conll import Sentence, read_conll
from ._functions import with_portable_functions
from ._gensim import GENSIM_MODULES
from ._saveload import SaveLoad, fields, on_class_only, read_checkpoint, read_saved
from ._stored import Stored
from ._table_columns import Row, Table, TitleOr, places_of
from ._table_read import JSON_SUFFIXES, TABLE_SUFFIXES, read_table
from ._table_write import write_table
from ._unpickler import unpickle_inertly
from ._values import ragged
from ._word2vec_read import detect_format, read_counts, read_vectors
from ._word2vec_write import encode_keys, format_any_row, write_counts, write_rows
