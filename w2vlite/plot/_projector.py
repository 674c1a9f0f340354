"""The files of TensorBoard's embedding projector."""

import os
from typing import Any

import numpy as np

from .._support import local_path, printable, whole_number, writing_together
from ..formats import format_any_row
from ..vectors import vectors_of
from ._figures import Path

FILES = VECTORS, METADATA, CONFIG = "vectors.tsv", "metadata.tsv", "projector_config.pbtxt"


def export_projector(vectors: Any, folder: Path, limit: int | None = 10_000) -> None:
    """Export the first `limit` words for ``tensorboard --logdir FOLDER`` or projector.tensorflow.org."""
    wv = vectors_of(vectors)
    keys = list(wv.key_to_index)[: None if limit is None else whole_number("limit", limit, 1)]
    rows = (np.asarray(wv.vectors[wv.key_to_index[key]], np.float32) for key in keys)
    # One column has no header, and a blank line would be skipped, which would shift every later word.
    # The projector's JavaScript takes U+FEFF for white space too.
    names = (name if name.replace("\ufeff", "").strip() else repr(name) for name in map(printable, keys))
    contents = {
        VECTORS: (format_any_row(row)[1:].replace(b" ", b"\t") + b"\n" for row in rows),
        METADATA: (f"{name}\n".encode() for name in names),
        CONFIG: [
            f'embeddings {{ tensor_name: "words" tensor_path: "{VECTORS}" metadata_path: "{METADATA}" }}\n'.encode()
        ],
    }
    os.makedirs(local_path(folder), exist_ok=True)
    with writing_together(os.path.join(local_path(folder), CONFIG)) as config:
        for name, lines in contents.items():
            with open(os.path.join(os.path.dirname(config), name), "wb") as file:
                file.writelines(lines)
