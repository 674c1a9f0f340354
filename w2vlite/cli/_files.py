"""Opening and saving models in any format, and the commands that need no more: `convert`, `info` and the queries."""

import contextlib
import difflib
import glob
import os
import sys
from collections.abc import Collection, Iterable
from typing import Any

import click

from .._support import (
    byte_meter,
    check_targets,
    content_suffix,
    descriptor_of,
    import_extra,
    is_plain_file,
    unpacked_size,
    writing,
)
from ..embedding import Doc2Vec, Word2Vec, load_facebook_model, load_facebook_vectors, save_facebook_model
from ..formats import TABLE_SUFFIXES, SaveLoad, detect_format, save_for_gensim
from ..vectors import KeyedVectors
from . import _options as options
from ._reporting import print_result, reports, table_lines, warn

# Other programs open these by their names, and would fail on any other content.
_OTHER_FORMATS = """
    .arrow .db .docx .feather .ftz .gguf .h5 .hdf5 .html .jpg .keras .mat .npy .npz .numbers .ods .onnx .parquet .pb
    .pdf .png .pt .pth .safetensors .sqlite .svg .tflite .xls .xlsm .xlsx .xml .7z .br .lzma .rar .tar .tgz
"""
FORMATS = ("w2vlite", "gensim", "fasttext", "word2vec", "word2vec-binary", "glove")
_BY_SUFFIX = {".bin": "word2vec-binary", ".txt": "word2vec", ".vec": "word2vec"}
_SUGGESTED_FROM = 200_000  # Suggestions come from this many frequent words, which takes a fraction of a second.
_SETTINGS = (
    *("sg", "hs", "negative", "softmax", "tree", "window", "min_count", "sample", "alpha", "epochs", "seed"),
    *("corpus_count", "corpus_total_words", "total_train_time"),
)
_WORDS_SHOWN = 10


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[Any]) -> None:
    """Raise an error if an output cannot be written or is an input. Keep messages off an output on stdout."""
    check_targets(paths := list(filter(None, outputs)), inputs)
    if 1 in map(descriptor_of, paths):
        click.get_current_context().with_resource(contextlib.redirect_stdout(sys.stderr))


def check_name(path: str | None, advice: str, allowed: Collection[str] = ()) -> None:
    """Refuse a file name whose suffix suggests another format than the one that will be written."""
    if not path or (suffix := content_suffix(path)) in allowed:
        return
    is_zipped_vectors = path.lower().endswith((".txt.zip", ".vec.zip", ".bin.zip"))
    if is_zipped_vectors or suffix in (*TABLE_SUFFIXES, *_OTHER_FORMATS.split()):
        raise ValueError(f"{path} cannot be written as {suffix}; {advice}")


def model_files(path: str | None) -> list[str]:
    """Return a model's file, and those in which gensim keeps its large arrays."""
    return [path, *glob.glob(f"{glob.escape(path)}.*.np[yz]")] if path else []


def open_saved(path: str, encoding: str, kind: str | None = None, for_vectors: bool = False) -> tuple[Any, str]:
    """Return what the file holds, and its format. `for_vectors` may leave out the rest of a model."""
    if not os.path.isfile(path):
        raise ValueError(f"{path} must be an ordinary file, as it is read twice")
    kind = kind or detect_format(path, encoding)
    if kind in ("w2vlite", "gensim"):
        return SaveLoad.load(path), kind
    with byte_meter("Reading", unpacked_size([path])):
        if kind == "fasttext":
            load = load_facebook_vectors if for_vectors else load_facebook_model
            return load(path, encoding, mmap="r" if is_plain_file(path) else None), kind
        binary, no_header = kind == "word2vec-binary", kind == "glove"
        errors = click.get_current_context().meta.get("unicode_errors", "strict")
        return KeyedVectors.load_word2vec_format(path, None, binary, encoding, errors, no_header=no_header), kind


def vectors_in(saved: Any, path: str) -> KeyedVectors:
    if not isinstance(wv := getattr(saved, "wv", saved), KeyedVectors):
        raise ValueError(f"{path} holds a {type(saved).__name__}, not word vectors")
    return wv


def open_vectors(path: str, encoding: str) -> KeyedVectors:
    return vectors_in(open_saved(path, encoding, for_vectors=True)[0], path)


def find_key(wv: KeyedVectors, word: str) -> Any:
    """Return the key that is written like `word`, which may be a number. If none is, the error suggests some."""
    if word in wv.key_to_index:
        return word
    if (key := next((key for key in wv.key_to_index if str(key) == word), None)) is not None:
        return key
    if word in wv and wv[word].any():  # from its n-grams
        return word
    spellings = {str(key).casefold(): str(key) for key in reversed(wv.index_to_key[:_SUGGESTED_FROM])}
    near = [repr(spellings[match]) for match in difflib.get_close_matches(word.casefold(), spellings)]
    raise KeyError(f"{word!r} is not in the vocabulary" + (f"; did you mean {' or '.join(near)}?" if near else ""))


def choose_format(path: str, kind: str | None, option: str) -> str:
    """Return the given format, or the one that the name calls for. What writing it needs is checked now."""
    if not kind:
        check_name(path, f"name it .model, .txt or .bin, or choose a format with {option}")
    kind = kind or _BY_SUFFIX.get(content_suffix(path), "w2vlite")
    if kind == "gensim":
        import_extra("gensim", "gensim")
    return kind


def save_as(saved: Any, path: str, kind: str) -> None:
    """Write ONNX or one of FORMATS. The last three of those hold only vectors."""
    if kind == "w2vlite":
        saved.save(path)
    elif kind == "onnx":
        saved.to_onnx(path)
    elif kind == "fasttext":
        save_facebook_model(saved, path)
    elif kind == "gensim":
        with writing(path) as file:  # as one file, which is then whole or absent
            save_for_gensim(saved._as_gensim(), file)
    else:
        wv = vectors_in(saved, "the input")
        wv.save_word2vec_format(path, binary=kind == "word2vec-binary", write_header=kind != "glove")


@click.command()
@click.argument("source", type=options.FILE)
@click.argument("target", type=click.Path())
@click.option("--from", "source_kind", type=click.Choice(FORMATS), help="SOURCE's format. By default it is detected.")
@click.option(
    "--to",
    "target_kind",
    type=click.Choice([*FORMATS, "onnx"]),
    help="The format to write. The default is word2vec for .txt and .vec, word2vec-binary for .bin, "
    "onnx for .onnx, and otherwise w2vlite.",
)
@click.option("--vectors-only", is_flag=True, help="Keep only the vectors, without what further training needs.")
@click.option("--documents", is_flag=True, help="Keep only the document vectors of a Doc2Vec model.")
@click.option("--compress", is_flag=True, help="Quantise a classifier or a tagger to make it small and quick.")
@click.option("--max-words", type=options.COUNT, help="How many words --compress keeps. By default it keeps all.")
@options.vector_decoding
@reports
def convert(source: str, target: str, source_kind: Any, target_kind: Any, encoding: str, **keep: Any) -> None:
    """Convert a model or its vectors to another format.

    The formats w2vlite, gensim and fasttext hold whole models, and the other formats hold only word vectors. To write
    gensim's format, gensim must be installed. ONNX is for classifiers and taggers.
    """
    check_outputs([target], model_files(source))
    if keep["max_words"] and not keep["compress"]:
        raise click.UsageError("--max-words goes with --compress")
    target_kind = choose_format(target, target_kind or ("onnx" if content_suffix(target) == ".onnx" else None), "--to")
    saved, source_kind = open_saved(source, encoding, source_kind)
    name = type(saved).__name__
    if keep["compress"] or target_kind == "onnx":
        if not hasattr(saved, "to_onnx"):
            raise ValueError(f"--compress and ONNX are for classifiers and taggers, and {source} holds a {name}")
        saved = saved.compress(keep["max_words"]) if keep["compress"] else saved
    elif keep["documents"]:
        if not isinstance(saved, Doc2Vec):
            raise ValueError(f"--documents needs a Doc2Vec, and {source} holds a {name}")
        saved = saved.dv
    elif keep["vectors_only"] or target_kind not in ("w2vlite", "gensim", "fasttext"):
        if isinstance(saved, Doc2Vec):
            warn("only the words' vectors are written; for those of the documents, add --documents")
        saved = vectors_in(saved, source)
    save_as(saved, target, target_kind)
    result = {"output": target, "class": type(saved).__name__, "from": source_kind, "to": target_kind}
    print_result(result, f"Saved a {result['class']} to {target}, from {source_kind} to {target_kind} format")


@click.command()
@options.model
@options.vector_decoding
@reports
def info(model: str, encoding: str) -> None:
    """Describe a saved model, classifier or vector file."""
    saved, kind = open_saved(model, encoding)
    facts = {"class": type(saved).__name__, "format": kind, "bytes": os.path.getsize(model), **_describe(saved)}
    width = max(map(len, facts))
    print_result(facts, *(f"{name:<{width}}  {_shown(value)}" for name, value in facts.items()))


def _describe(saved: Any) -> dict[str, Any]:
    if isinstance(saved, KeyedVectors):
        facts = {"words": len(saved), "dimensions": saved.vector_size, "first_words": saved.index_to_key[:_WORDS_SHOWN]}
        return facts | {name: getattr(saved, name) for name in ("min_n", "max_n", "bucket") if hasattr(saved, name)}
    if isinstance(saved, Word2Vec):
        settings = {name: getattr(saved, name, None) for name in _SETTINGS}
        if isinstance(saved, Doc2Vec):
            del settings["sg"]
            tags = {"tags": len(saved.dv), "first_tags": saved.dv.index_to_key[:_WORDS_SHOWN], "mode": saved._mode}
            settings = tags | settings
        return _describe(saved.wv) | settings | {"is_unfinished_checkpoint": saved._unfinished_run is not None}
    if hasattr(saved, "get_params"):
        facts = {"classes": saved.classes_.tolist()} if hasattr(saved, "classes_") else {}
        if history := getattr(saved, "history_", None):
            facts["epochs_trained"] = len(history)
        return facts | saved.get_params()
    return {"description": str(saved)} if type(saved).__str__ is not object.__str__ else {}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:,.6g}" if isinstance(value, float) else f"{value:,}" if type(value) is int else str(value)


_query_options = options.several(
    click.option("--topn", "-n", default=10, type=options.COUNT, help="How many words to list."),
    options.vector_decoding,
    reports,
)


@click.command()
@options.model
@click.argument("words", nargs=-1, required=True)
@_query_options
def similar(model: str, words: tuple[str, ...], topn: int, encoding: str) -> None:
    """List the nearest words to each of WORDS.

    MODEL is a model or a vector file, in any format.
    """
    wv = open_vectors(model, encoding)
    found = {word: wv.most_similar([find_key(wv, word)], topn=topn) for word in words}
    lines = [line for word, neighbours in found.items() for line in ("", *_table(f"Near {word}", neighbours))]
    print_result({word: _records(neighbours) for word, neighbours in found.items()}, *lines[1:])


@click.command()
@options.model
@click.argument("words", nargs=3, metavar="A B C")
@_query_options
def analogy(model: str, words: tuple[str, str, str], topn: int, encoding: str) -> None:
    """Complete "A is to B as C is to ...".

    For example: w2vlite analogy MODEL man king woman
    """
    wv = open_vectors(model, encoding)
    a, b, c = (find_key(wv, word) for word in words)
    answers = wv.most_similar([b, c], [a], topn=topn)
    print_result(_records(answers), *_table(f"{a} : {b} = {c} : ?", answers))


def _records(neighbours: list[tuple[Any, float]]) -> list[dict[str, Any]]:
    return [{"word": word, "similarity": similarity} for word, similarity in neighbours]


def _table(title: str, neighbours: list[tuple[Any, float]]) -> list[str]:
    return table_lines([title, "Similarity"], [(str(word), similarity) for word, similarity in neighbours])
