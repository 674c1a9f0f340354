"""Helpers that every package needs: checks of arguments, files, threads and progress."""

from ._blas import blas_threads, single_threaded_blas
from ._checks import (
    Computed,
    alias_of,
    also_accepts,
    check_workers,
    fraction,
    if_omitted,
    one_of,
    real_number,
    whole_number,
)
from ._columns import (
    as_list,
    column_titles,
    grouper,
    in_order_of,
    is_column,
    is_missing,
    is_only_numbered,
    labels_of,
    matched,
    only_column,
    plain_value,
)
from ._messages import Advance, byte_meter, error_of, import_extra, meter, printable, quoted, showing_progress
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
from ._processor import peak_megabytes, usable_variants
from ._reading import (
    CHUNK_BYTES,
    FASTTEXT,
    MODEL,
    PARQUET,
    PICKLE,
    WORKBOOK,
    arriving_lines,
    check_kind,
    decode_chunks,
    encoding_advice,
    kind_of,
    open_file,
    open_seekable,
    read_chunks,
    read_lines,
    read_text,
    reading,
    split_lines,
)
from ._threads import ThreadPool, in_one_step, map_in_order, result_of, thread_count, with_helpers
from ._writing import check_checkpoint, check_targets, is_stream, writing, writing_together
