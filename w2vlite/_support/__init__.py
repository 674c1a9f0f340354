"""What every package needs: checks of arguments, files, threads and progress."""

from ._aliases import alias_of, also_accepts, if_omitted
from ._atomic import Change, all_or_nothing, locked
from ._blas import single_threaded_blas
from ._checks import check_workers, fraction, one_of, real_number, whole_number
from ._extras import import_extra
from ._files import (
    CHUNK_BYTES,
    Source,
    content_suffix,
    decode_chunks,
    is_compressed,
    is_path,
    is_url,
    local_path,
    name_of,
    open_file,
    read_chunks,
    read_lines,
    read_text,
    reading,
    split_lines,
    unpacked_size,
    writing,
)
from ._iteration import grouper
from ._printable import printable
from ._processor import peak_megabytes, usable_variants
from ._progress import Advance, byte_meter, meter, showing_progress
from ._threads import ThreadPool, map_in_order, thread_count
