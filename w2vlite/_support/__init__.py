"""Helpers that every package needs: checks of arguments, files, threads and progress."""

from ._aliases import alias_of, also_accepts, if_omitted
from ._atomic import Change, Computed, in_one_step, locked
from ._blas import blas_threads, single_threaded_blas
from ._checks import check_workers, fraction, one_of, real_number, whole_number
from ._columns import (
    as_list,
    in_order_of,
    is_column,
    is_missing,
    is_only_numbered,
    labels_of,
    matched,
    only_column,
    plain_value,
)
from ._errors import error_of
from ._extras import import_extra
from ._iteration import grouper
from ._kinds import FASTTEXT, MODEL, PICKLE, WORKBOOK, check_kind, kind_of
from ._paths import (
    Source,
    base_name,
    compression_of,
    content_suffix,
    descriptor_of,
    is_path,
    is_pipe,
    is_plain_file,
    is_url,
    local_path,
    name_of,
    unpacked_size,
)
from ._printable import printable, quoted
from ._processor import peak_megabytes, usable_variants
from ._progress import Advance, byte_meter, meter, showing_progress
from ._reading import (
    CHUNK_BYTES,
    decode_chunks,
    encoding_advice,
    line_batches,
    open_file,
    open_seekable,
    read_chunks,
    read_lines,
    read_text,
    reading,
    split_lines,
)
from ._threads import ThreadPool, map_in_order, result_of, thread_count, with_helpers
from ._writing import check_checkpoint, check_targets, is_stream, writing, writing_together
