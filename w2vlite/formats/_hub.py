"""Reading the whole words of a token table, from a model on the Hugging Face Hub or in a folder."""

import functools
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from .._support import import_extra, local_path

# The names of the table in static models, and the ends of its name in those like BERT, GPT-2, T5 and Llama.
_TABLE = re.compile(r"embeddings|(embedding|(.*\.)?(word_embeddings|tok_embeddings|wte|shared|embed_tokens))\.weight")
_SUBFOLDERS = ("", "0_StaticEmbedding/")
_PLACEHOLDER = re.compile(r"\[\w+\]|")
_NEEDS_NO_SPACE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{P}\p{S}ー]+"
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
# Byte-level tokenizers write each other byte as a character from 256 on.
_AS_BYTES = {256 + at: byte for at, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))}


def read_token_table(model: str | os.PathLike[str]) -> tuple[list[str], np.ndarray]:
    """Return the words and their rows. Only JSON, text and safetensors are read, none of which can hold code."""
    safetensors, find = import_extra("safetensors", "hub"), functools.partial(_find, model)
    folder = next((each for each in _SUBFOLDERS if find(f"{each}model.safetensors", is_first=True)), None)
    if folder is None or not (listed := find(f"{folder}tokenizer.json") or find(f"{folder}vocab.txt")):
        raise ValueError(
            f"{model} has no table of tokens, which takes model.safetensors and tokenizer.json or vocab.txt"
        )
    try:
        text = listed.read_text("utf-8-sig")
        if listed.suffix == ".json":
            rows = _whole_words(json.loads(text))
        else:
            rows = _word_pieces({token.strip(" "): row for row, token in enumerate(text.split("\n"))})
        with safetensors.safe_open(listed.with_name("model.safetensors"), "numpy") as file:
            vectors = _take_rows(file, np.array(list(rows.values()), np.int64))
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"the table of tokens in {model} cannot be read: {error}") from error
    return list(rows), vectors


def _find(model: str | os.PathLike[str], name: str, is_first: bool = False) -> Any:
    """Return the path of one of the model's files, or None if it has no such file."""
    if os.path.isdir(folder := local_path(model)):
        return path if (path := Path(folder, name)).is_file() else None
    if not isinstance(model, str) or os.path.exists(folder):
        raise NotADirectoryError(f"{model} is not a model's folder")
    hub = import_extra("huggingface_hub", "hub")
    try:
        return Path(hub.hf_hub_download(model, name))
    except Exception as error:  # Its types depend on the library's version, and on that of its HTTP client.
        # Offline or behind a mirror, a file that the model lacks looks like one that cannot be reached.
        if isinstance(error, hub.errors.EntryNotFoundError) and not (is_first and isinstance(error, FileNotFoundError)):
            return None
        raise OSError(f"{model} is not a folder, and cannot be fetched from the Hugging Face Hub: {error}") from error


def _take_rows(file: Any, rows: np.ndarray) -> np.ndarray:
    names = file.keys()
    if not (name := next(filter(_TABLE.fullmatch, names), None)) or len(file.get_slice(name).get_shape()) != 2:
        raise ValueError("none of its tensors is one")
    if not len(rows):
        raise ValueError("none of its tokens is a whole word")
    # model2vec may let tokens share rows, and give each its own length.
    vectors = file.get_tensor(name)[file.get_tensor("mapping")[rows] if "mapping" in names else rows].astype(np.float32)
    return vectors * file.get_tensor("weights")[rows, np.newaxis].astype(np.float32) if "weights" in names else vectors


def _whole_words(tokenizer: dict[str, Any]) -> dict[str, int]:
    """Return the row of each token that begins a word, without its mark, and of those that need no space."""
    model = tokenizer["model"]
    special = {each["content"] for each in tokenizer.get("added_tokens", []) if each["special"]}
    listed = model["vocab"]
    rows = listed if isinstance(listed, dict) else {token: row for row, (token, _) in enumerate(listed)}
    rows = {token: row for token, row in sorted(rows.items(), key=lambda pair: pair[1]) if token not in special}
    if end := model.get("end_of_word_suffix"):
        return {token.removesuffix(end): row for token, row in rows.items() if token.endswith(end)}
    splitting = json.dumps([tokenizer.get("normalizer"), tokenizer.get("pre_tokenizer")], ensure_ascii=False)
    if "ByteLevel" in splitting:
        spelled = {token.translate(_AS_BYTES).encode("latin-1", "replace"): row for token, row in rows.items()}
        rows = {token.decode(errors="replace").replace(" ", "▁"): row for token, row in spelled.items()}
    elif "▁" not in splitting:
        return _word_pieces(rows, model.get("continuing_subword_prefix") or "##")
    import regex  # which most programs never need

    starts = {token[1:]: row for token, row in rows.items() if token.startswith("▁")}
    words = starts | {token: row for token, row in rows.items() if regex.fullmatch(_NEEDS_NO_SPACE, token)}
    return {word: row for word, row in words.items() if re.fullmatch(r"[^\s▁\N{REPLACEMENT CHARACTER}]+", word)}


def _word_pieces(rows: dict[str, int], mark: str = "##") -> dict[str, int]:
    return {token: row for token, row in rows.items() if not (token.startswith(mark) or _PLACEHOLDER.fullmatch(token))}
