"""`w2vlite train`."""

import dataclasses
import re
import time
from typing import Any

import click

from .. import distributed
from .._support import import_extra, printable, writing
from ..corpus import ENGLISH_CONNECTOR_WORDS, TOKENIZERS, Phrases, Preparation, TextsCorpus
from ..embedding import Word2Vec
from ..formats import encode_keys, write_counts
from . import _options as options
from ._evaluate import print_scores, score_analogies
from ._models import FORMATS, choose_format, save_as
from ._original_flags import TakesOriginalFlags
from ._outputs import check_outputs
from ._printing import print_json
from ._reporting import reports, warn

_ENDS_IN_PUNCTUATION = re.compile(r"\w{2}[,.;:!?]$").search

_text_options = options.several(
    options.encoding,
    click.option("--lowercase", is_flag=True, help="Lower the text's case."),
    click.option(
        "--tokenizer",
        type=click.Choice(list(TOKENIZERS)),
        help='By default, lines are split at white space. "words" also splits off punctuation.',
    ),
    click.option("--chinese", is_flag=True, help="Segment with jieba; short for --tokenizer chinese."),
    click.option("--phrases", is_flag=True, help="Join words that belong together, as in new_york."),
    click.option("--phrase-threshold", default=10.0, help="A higher one gives fewer phrases."),
    click.option("--save-phrases", type=click.Path(), help="Save them too, to prepare other text alike."),
)
_model_options = options.several(
    click.option("--sg/--cbow", default=False, help="Skip-gram is slower than CBOW, and usually better."),
    click.option("--vector-size", default=100, help="The number of dimensions."),
    click.option("--window", default=5, help="The words on each side that are context."),
    click.option("--min-count", default=5, help="Rarer words are dropped."),
    click.option("--max-final-vocab", type=int, help="Keep at most so many words."),
    click.option("--epochs", default=5, help="Passes over the text."),
    click.option("--negative", default=5, help="Noise words for each target; 0 turns negative sampling off."),
    click.option("--hs", is_flag=True, help="Train the hierarchical softmax."),
    click.option("--sample", default=1e-3, help="Words above this share of the text are thinned out."),
    click.option("--alpha", type=float, help="The first learning rate; by default, Word2Vec's."),
    click.option("--cbow-corrected", is_flag=True, help="Follow CBOW's true gradient."),
    click.option("--compute-loss", is_flag=True, help="Record the loss, for `w2vlite plot curves`."),
    click.option("--seed", default=1, help="With one worker, a seed gives the same bits."),
    options.workers,
)


@click.command(cls=TakesOriginalFlags)
@click.argument("corpus", nargs=-1, required=True)
@options.output("The file to write. A name in .txt or .vec gets word2vec's text format, and one in .bin its binary.")
@click.option("--format", "kind", type=click.Choice(FORMATS), help="The output's format, whatever its name.")
@_text_options
@_model_options
@click.option("--checkpoint", type=click.Path(), help="Save here as training goes. The same command resumes.")
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask cluster, whose workers read CORPUS.")
@click.option("--save-vocab", type=click.Path(), help="Also write each word and its count.")
@click.option("--analogies", type=options.FILE, help="Score the result on these questions.")
@options.as_json
@reports
def train(
    corpus: tuple[str, ...],
    output: str,
    kind: str | None,
    encoding: str,
    lowercase: bool,
    tokenizer: str | None,
    chinese: bool,
    phrases: bool,
    phrase_threshold: float,
    save_phrases: str | None,
    scheduler: str | None,
    save_vocab: str | None,
    analogies: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train word vectors on text.

    CORPUS is files, folders or globs with one sentence a line. The flags of the original word2vec tool work too, as in
    `w2vlite train -train text8 -output vectors.bin -size 200 -cbow 0 -binary 1`.
    """
    if chinese and tokenizer not in (None, "chinese"):
        raise click.UsageError(f"--chinese cannot go with --tokenizer {tokenizer}")
    kind, checkpoint = choose_format(output, kind), settings["checkpoint"]
    outputs = [output, save_vocab, save_phrases, None if checkpoint == output else checkpoint]
    check_outputs(outputs, [*_local_files(corpus, may_be_remote=bool(scheduler)), analogies])
    settings = {name: value for name, value in settings.items() if value is not None}
    Word2Vec(**{name: value for name, value in settings.items() if name != "checkpoint"})  # checks them, before phrases

    started, preparation = time.perf_counter(), Preparation("chinese" if chinese else tokenizer, lowercase)
    if phrases or save_phrases:
        text = TextsCorpus(corpus, tokenizer=preparation.if_needed(), encoding=encoding)
        found = Phrases(text, settings["min_count"] or 1, phrase_threshold, connector_words=ENGLISH_CONNECTOR_WORDS)
        preparation = dataclasses.replace(preparation, phrases=found.freeze())
        del found
    model = _train(corpus, scheduler, {"tokenizer": preparation.if_needed(), "encoding": encoding}, settings)
    seconds, wv = time.perf_counter() - started, model.wv

    save_as(model, output, kind)
    if save_phrases and preparation.phrases is not None:
        preparation.phrases.save(save_phrases)
    if save_vocab:
        with writing(save_vocab) as file:
            write_counts(file, encode_keys(wv.index_to_key, binary=False), wv.expandos["count"].tolist())
    if not preparation.tokenizer:
        _warn_of_raw_text(model)
    scores = [score_analogies(wv, analogies, encoding)] if analogies else []
    tokens = model.corpus_total_words
    if as_json:
        print_json({"output": output, "words": len(wv), "tokens": tokens, "seconds": seconds, "scores": scores})
        return
    click.echo(printable(f"{len(wv):,} words from {tokens:,} tokens in {seconds:.1f} s, saved to {output}"))
    if scores:
        print_scores(scores)


def _local_files(corpus: tuple[str, ...], may_be_remote: bool) -> list[Any]:
    files = []
    for source in corpus:
        try:
            files += TextsCorpus(source).input_files
        except FileNotFoundError:
            if not may_be_remote:
                raise
    return files


def _train(
    corpus: tuple[str, ...], scheduler: str | None, reading: dict[str, Any], settings: dict[str, Any]
) -> Word2Vec:
    if not scheduler:
        return Word2Vec(TextsCorpus(corpus, **reading), **settings)
    with import_extra("distributed", "dask").Client(scheduler) as client:
        return distributed.train(corpus, client, **reading, **settings)


def _warn_of_raw_text(model: Word2Vec) -> None:
    counts, tokens = model.wv.expandos["count"], model.corpus_total_words or 0
    stuck = sum(count for word, count in zip(model.wv.index_to_key, counts, strict=True) if _ENDS_IN_PUNCTUATION(word))
    if stuck > tokens / 50:
        warn("many words have punctuation stuck to them; --tokenizer words splits it off")
    elif counts.sum() < tokens / 4:
        warn("most tokens were too rare to keep; lower --min-count or, for Chinese, add --chinese")
