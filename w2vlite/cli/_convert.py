"""`w2vlite convert`."""

import warnings

import click

from .._support import content_suffix, printable
from ..embedding import Doc2Vec
from . import _options as options
from ._models import FORMATS, choose_format, open_saved, save_as, vectors_in
from ._outputs import check_outputs, model_files
from ._printing import print_json
from ._reporting import reports


@click.command()
@click.argument("source", type=options.FILE)
@click.argument("target", type=click.Path())
@click.option(
    "--from", "source_kind", type=click.Choice(FORMATS), help="The format of SOURCE. By default it is detected."
)
@click.option(
    "--to",
    "target_kind",
    type=click.Choice([*FORMATS, "onnx"]),
    help="The format to write. The default is word2vec for .txt and .vec, word2vec-binary for .bin, "
    "onnx for .onnx, and otherwise w2vlite.",
)
@click.option("--vectors-only", is_flag=True, help="Keep only the vectors, without what further training needs.")
@click.option("--documents", is_flag=True, help="Keep only the document vectors of a Doc2Vec model.")
@click.option("--compress", is_flag=True, help="Quantise a classifier or a tagger to make its file small.")
@click.option(
    "--max-words",
    type=options.COUNT,
    help="How many words --compress keeps. By default, as many as fit in a tenth of the file's size.",
)
@options.vector_decoding
@options.as_json
@reports
def convert(
    source: str,
    target: str,
    source_kind: str | None,
    target_kind: str | None,
    vectors_only: bool,
    documents: bool,
    compress: bool,
    max_words: int | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Convert a model or its vectors to another format.

    The formats w2vlite, gensim and fasttext hold whole models, and the other formats hold only word vectors. To write
    gensim's format, gensim must be installed. ONNX is for classifiers and taggers.
    """
    check_outputs([target], model_files(source))
    if max_words and not compress:
        raise click.UsageError("--max-words goes with --compress")
    target_kind = choose_format(target, target_kind or ("onnx" if content_suffix(target) == ".onnx" else None), "--to")
    saved, source_kind = open_saved(source, encoding, source_kind)
    if compress or target_kind == "onnx":
        if not hasattr(saved, "to_onnx"):
            raise ValueError(
                f"--compress and ONNX are for classifiers and taggers, and {source} holds a {type(saved).__name__}"
            )
        saved = saved.compress(max_words) if compress else saved
    elif documents:
        if not isinstance(saved, Doc2Vec):
            raise ValueError(f"--documents needs a Doc2Vec, and {source} holds a {type(saved).__name__}")
        saved = saved.dv
    elif vectors_only or target_kind not in ("w2vlite", "gensim", "fasttext"):
        if isinstance(saved, Doc2Vec):
            warnings.warn(
                "only the words' vectors are written; for those of the documents, add --documents", stacklevel=1
            )
        saved = vectors_in(saved, source)
    save_as(saved, target, target_kind)
    if as_json:
        print_json({"output": target, "class": type(saved).__name__, "from": source_kind, "to": target_kind})
    else:
        click.echo(printable(f"Saved a {type(saved).__name__} to {target}, from {source_kind} to {target_kind} format"))
