"""File formats. They deal in arrays and plain values, and know nothing of models."""

from . import _facebook as facebook
from ._checkpoint import CheckpointFile
from ._conll import ConllReader, Sentence
from ._functions import MissingFunction, with_portable_functions
from ._gensim import GENSIM_MODULES, save_for_gensim
from ._labelled_lines import LABEL, is_labelled, labels_in, without_labels
from ._saveload import SaveLoad, fields, on_class_only, read_saved
from ._stored import Stored
from ._table_columns import MissingColumn, Row, Table, TitleOr
from ._table_read import JSON_SUFFIXES, TABLE_SUFFIXES, is_named_like_table, read_table
from ._table_write import write_json_lines, write_table
from ._unpickler import unpickle_inertly
from ._values import ragged
from ._word2vec_read import detect_format, read_counts, read_vectors
from ._word2vec_write import encode_keys, format_any_row, write_counts, write_rows
