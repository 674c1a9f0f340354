"""File formats. They deal in arrays and plain values, and know nothing of models."""

from . import _facebook as facebook
from ._checkpoint import CheckpointFile
from ._conll import ConllReader, Sentence
from ._container import ragged
from ._functions import MissingFunction, with_portable_functions
from ._gensim import GENSIM_MODULES, save_for_gensim
from ._hub import read_token_table
from ._saveload import SaveLoad, fields, on_class_only
from ._spreadsheets import MissingColumn, Row, Table, TitleOr
from ._stored import Stored
from ._tables import (
    JSON_SUFFIXES,
    LABEL,
    TABLE_SUFFIXES,
    is_labelled,
    is_named_like_table,
    labels_in,
    read_table,
    without_labels,
    write_json_lines,
    write_table,
)
from ._unpickler import unpickle_inertly
from ._upgrades import upgrade
from ._word2vec import detect_format, encode_keys, format_any_row, read_counts, read_vectors, write_counts, write_rows
