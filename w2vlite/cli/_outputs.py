"""The checks that come before any work that will write."""

import contextlib
import glob
import sys
from collections.abc import Collection, Iterable
from typing import Any

import click

from .._support import check_targets, content_suffix, descriptor_of
from ..formats import TABLE_SUFFIXES

# Other programs open these by their names, and would fail on any other content.
_OTHER_FORMATS = """
    .arrow .db .docx .feather .ftz .gguf .h5 .hdf5 .html .jpg .keras .mat .npy .npz .numbers .ods .onnx .parquet .pb
    .pdf .png .pt .pth .safetensors .sqlite .svg .tflite .xls .xlsm .xlsx .xml .7z .br .lzma .rar .tar .tgz
"""


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[Any]) -> None:
    """Raise an error if an output cannot be written or is an input. Keep messages off an output on stdout."""
    check_targets(paths := list(filter(None, outputs)), inputs)
    if 1 in map(descriptor_of, paths):
        click.get_current_context().with_resource(contextlib.redirect_stdout(sys.stderr))


def check_name(path: str | None, advice: str, allowed: Collection[str] = ()) -> None:
    """Refuse a file name whose suffix suggests another format than the one that will be written."""
    if not path or (suffix := content_suffix(path)) in allowed:
        return
    if suffix in (*TABLE_SUFFIXES, *_OTHER_FORMATS.split()) or path.lower().endswith(
        (".txt.zip", ".vec.zip", ".bin.zip")
    ):
        raise ValueError(f"{path} cannot be written as {suffix}; {advice}")


def model_files(path: str | None) -> list[str]:
    """Return a model's file, and those in which gensim keeps its large arrays."""
    return [path, *glob.glob(f"{glob.escape(path)}.*.np[yz]")] if path else []
