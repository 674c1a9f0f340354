"""`w2vlite train`, which also takes the flags of the original word2vec tool."""

import functools
import itertools
import os
import re
import time
from typing import Any

import click

from .. import distributed
from .._support import import_extra, writing
from ..corpus import (
    ENGLISH_CONNECTOR_WORDS,
    TOKENIZERS,
    FrozenPhrases,
    JoinedCorpus,
    Phrases,
    PhraseTokenizer,
    TextsCorpus,
    Tokenizer,
    choose_tokenizer,
    pattern,
)
from ..embedding import FastText, Word2Vec
from ..formats import encode_keys, write_counts
from . import _options as options
from ._files import FORMATS, check_name, check_outputs, choose_format, save_as
from ._graphs import WALK_SETTINGS, refuse_options, train_on_walks, walk_options
from ._measuring import read_analogies, score_analogies, table_of_scores
from ._reporting import print_result, reports, warn

_RENAMED = {
    **{f"-{name}": f"--{name}" for name in ("window", "sample", "negative", "alpha", "min-count")},
    **{"-size": "--vector-size", "-threads": "--workers", "-iter": "--epochs", "-min_count": "--min-count"},
    **{"-output": "--output", "-accuracy": "--analogies", "-save-vocab": "--save-tool-vocab"},
}
_SWITCHES = {
    "-cbow": {"0": ["--sg"], "1": []},
    "-hs": {"0": [], "1": ["--hs"]},
    "-binary": {"0": ["--format=word2vec"], "1": ["--format=word2vec-binary"]},
    "-debug": {"0": ["--quiet"], "1": [], "2": []},
}
_REFUSED = {
    "-classes": "cluster the saved vectors, as with scikit-learn's KMeans",
    "-read-vocab": "the words are counted while the text is read",
}
_CBOW_ALPHA = "0.05"
_LINES_FOR_CHOOSING = 1000
_ENDS_IN_PUNCTUATION = re.compile(r"\w{2}[,.;:!?]$").search


def _translate(arguments: list[str]) -> list[str]:
    """Translate the original tool's flags into our options, and add that tool's defaults where they differ."""
    given = set()
    translated, rest = [], iter(arguments)
    for flag in rest:
        if flag not in (*_RENAMED, *_SWITCHES, *_REFUSED, "-train"):
            translated += [flag, *rest] if flag == "--" else [flag]
            continue
        if (value := next(rest, None)) is None:
            raise click.UsageError(f"{flag} needs a value")
        given.add(flag)
        translated += _options_for(flag, value)
    defaults = ["--format=word2vec"] if "-output" in given else []
    if "-train" in given and not {"--sg", "--cbow-corrected"} & set(translated):
        defaults.append(f"--alpha={_CBOW_ALPHA}")
    if "-train" in given and not any(argument.startswith(("--output", "-o")) for argument in translated):
        if "-save-vocab" not in given:
            raise click.UsageError("name the file to write with -output")
        defaults += ["--count-only", f"--output={os.devnull}"]
    return defaults + translated


def _options_for(flag: str, value: str) -> list[str]:
    if flag == "-train":
        return [value]
    if flag in _RENAMED:
        return [f"{_RENAMED[flag]}={value}"]
    if flag in _REFUSED:
        if (flag, value) == ("-classes", "0"):
            return []
        raise click.UsageError(f"{flag} is not supported; {_REFUSED[flag]}")
    if value not in _SWITCHES[flag]:
        raise click.UsageError(f"{flag} takes {' or '.join(_SWITCHES[flag])}, not {value!r}")
    return _SWITCHES[flag][value]


class _TakesOriginalFlags(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, _translate(args))


@click.command(cls=_TakesOriginalFlags)
@click.argument("corpus", nargs=-1, required=True)
@options.output("The file to write. A name in .txt or .vec gets word2vec's text format, and one in .bin its binary.")
@click.option("--format", "kind", type=click.Choice(FORMATS), help="The output's format, whatever its name.")
@options.encoding
@click.option("--text-column", help="Read CORPUS as tables, and train on the column of this name or number.")
@options.table_delimiter
@click.option("--lowercase", is_flag=True, help="Put the text in lower case.")
@click.option(
    "--tokenizer",
    type=click.Choice(["auto", *TOKENIZERS]),
    help='By default, lines are split at white space. "words" also splits off punctuation.',
)
@click.option("--chinese", is_flag=True, help="Segment Chinese with jieba, like --tokenizer chinese.")
@click.option("--phrases", is_flag=True, help="Join words that belong together, as in new_york.")
@click.option("--phrase-threshold", default=10.0, help="The score that a phrase needs. A higher one gives fewer.")
@click.option("--phrase-passes", type=options.COUNT, help="With 2, phrases join again, as in new_york_times.")
@click.option(
    "--connector-words",
    help='Words that may stand inside a phrase, with commas between them, or "" for none. The default is English ones.',
)
@click.option("--save-phrases", type=click.Path(), multiple=True, help="Save the phrase model. Give it for each pass.")
@click.option("--sg/--cbow", default=False, help="Skip-gram is slower than CBOW, and usually better.")
@click.option("--subwords", is_flag=True, help="Train FastText, whose character n-grams give any word a vector.")
@click.option("--min-n", type=int, help="The length of the shortest n-grams. The default is 3.")
@click.option("--max-n", type=int, help="The length of the longest n-grams. The default is 6.")
@click.option("--bucket", type=int, help="The number of hash buckets for n-grams. The default is 2,000,000.")
@click.option("--vector-size", default=100, help="The number of dimensions.")
@click.option("--window", default=5, help="The number of context words on each side.")
@click.option("--min-count", default=5, help="Drop words that occur fewer times than this.")
@click.option("--max-final-vocab", type=int, help="Keep at most this many words.")
@click.option("--epochs", default=5, help="The number of passes over the text.")
@click.option("--negative", default=5, help="The number of negative samples. 0 turns negative sampling off.")
@click.option("--hs", is_flag=True, help="Train the hierarchical softmax.")
@click.option("--sample", default=1e-3, help="Sub-sample words that make up more than this share of the text.")
@click.option("--alpha", type=float, help="The initial learning rate. The default is Word2Vec's.")
@click.option("--adaptive/--no-adaptive", default=True, help="Give rare words longer steps, or word2vec's plain ones.")
@click.option("--cbow-corrected", is_flag=True, help="Use CBOW's true gradient, which usually scores higher.")
@click.option("--compute-loss", is_flag=True, help="Record the loss, for `w2vlite plot curves`.")
@click.option("--seed", default=1, help="The random seed. Runs repeat with one worker or --deterministic.")
@click.option("--deterministic", is_flag=True, help="Give identical vectors in every run, a little more slowly.")
@options.workers
@click.option("--checkpoint", type=click.Path(), help="Save progress to this file. Repeat the command to resume.")
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask cluster, whose workers read CORPUS.")
@click.option("--save-vocab", type=click.Path(), help="Also write each word and its count.")
@click.option("--save-tool-vocab", type=click.Path(), hidden=True)  # these two are for the original tool's flags
@click.option("--count-only", is_flag=True, hidden=True)
@click.option("--analogies", type=options.FILE, help="Score the vectors on this file of analogy questions.")
@walk_options
@reports
def train(walks: bool, **settings: Any) -> None:
    """Train word vectors on text, or node vectors on a graph.

    CORPUS is one or more files, folders or globs with one sentence on each line, or tables with --text-column. The
    flags of the original word2vec tool work too, as in `w2vlite train -train text8 -output vectors.bin -size 200 -cbow
    0 -binary 1`.

    With --walks, the defaults are --sg --epochs 1 --vector-size 128 --min-count 1 --no-adaptive.
    """
    if walks:
        train_on_walks(**settings)
    else:
        refuse_options(WALK_SETTINGS, "goes with --walks")
        _train_on_text(**{name: value for name, value in settings.items() if name not in WALK_SETTINGS})


def _train_on_text(
    corpus: tuple[str, ...],
    output: str,
    kind: str | None,
    lowercase: bool,
    tokenizer: str | None,
    chinese: bool,
    phrases: bool,
    phrase_threshold: float,
    phrase_passes: int | None,
    connector_words: str | None,
    save_phrases: tuple[str, ...],
    scheduler: str | None,
    save_vocab: str | None,
    save_tool_vocab: str | None,
    count_only: bool,
    analogies: str | None,
    **settings: Any,
) -> None:
    if chinese and tokenizer not in (None, "chinese"):
        raise click.UsageError(f"--chinese cannot go with --tokenizer {tokenizer}")
    passes = _count_passes(phrases or connector_words is not None, phrase_passes, len(save_phrases))
    is_chosen_by_name = not kind
    kind, checkpoint = choose_format(output, kind, "--format"), settings["checkpoint"]
    if is_chosen_by_name and settings["subwords"] and kind == "word2vec-binary":
        raise click.UsageError(
            f"{output} could be in either of two formats; add --format fasttext, "
            "or --format word2vec-binary, which holds no n-grams"
        )
    reading = {name: settings.pop(name) for name in ("encoding", "text_column", "delimiter")}
    files = _local_files(corpus, may_be_remote=bool(scheduler))
    is_its_checkpoint = (output, kind) == (checkpoint, "w2vlite")
    outputs = [output, save_vocab, save_tool_vocab, *save_phrases, None if is_its_checkpoint else checkpoint]
    check_outputs(outputs, [*files, analogies])
    for path in (*save_phrases, checkpoint):
        check_name(path, "it is saved in w2vlite's own format, so name it .model")
    check_name(save_vocab or save_tool_vocab, "it is plain text, so name it .txt", allowed=[".csv", ".tsv"])
    settings = {name: value for name, value in settings.items() if value is not None}
    if not settings["subwords"] and (kind == "fasttext" or settings.keys() & {"min_n", "max_n", "bucket"}):
        raise click.UsageError("--min-n, --max-n, --bucket and --format fasttext go with --subwords")
    _model(**settings | {"checkpoint": None})  # This checks the settings before the search for phrases.
    questions = analogies and read_analogies(analogies, reading["encoding"])

    started, tokenizer = time.perf_counter(), "chinese" if chinese else tokenizer
    if passes or tokenizer == "auto":
        TextsCorpus(files)._check_rereading()
    if tokenizer or lowercase or passes:
        reading["tokenizer"] = _chosen_tokenizer(tokenizer or "whitespace", lowercase, corpus, reading)
    phrasers: list[FrozenPhrases] = []
    for _ in range(passes):
        text = _joined(TextsCorpus(corpus, **reading), phrasers)
        phrasers.append(_find_phrases(text, settings["min_count"] or 1, phrase_threshold, connector_words, lowercase))
    if scheduler and not count_only:
        model = _train_on_cluster(corpus, scheduler, reading, phrasers, settings)
    else:
        model = (_count if count_only else _model)(_joined(TextsCorpus(corpus, **reading), phrasers), **settings)
    seconds, wv = time.perf_counter() - started, model.wv

    if not count_only:
        save_as(model, output, kind)
    for phraser, path in zip(phrasers, save_phrases, strict=False):
        phraser.save(path)
    _save_counts(model, save_vocab, save_tool_vocab)
    if not tokenizer:
        _warn_of_raw_text(model)
    scores = [score_analogies(wv, analogies, questions)] if analogies and not count_only else []
    output = save_tool_vocab if save_tool_vocab and count_only else output
    tokens = model.corpus_total_words
    result = {"output": output, "words": len(wv), "tokens": tokens, "seconds": seconds, "scores": scores}
    summary = f"{len(wv):,} words from {tokens:,} tokens in {seconds:.1f} s, saved to {output}"
    print_result(result, summary, *(table_of_scores(scores) if scores else []))


def _model(*corpus: Any, subwords: Any, **settings: Any) -> Word2Vec:
    return (FastText if subwords else Word2Vec)(*corpus, **settings)


def _local_files(corpus: tuple[str, ...], may_be_remote: bool) -> list[Any]:
    files = []
    for source in corpus:
        try:
            files += TextsCorpus(source).input_files
        except FileNotFoundError:
            if not may_be_remote:
                raise
    return files


def _chosen_tokenizer(name: str, lowercase: bool, corpus: tuple[str, ...], reading: dict[str, Any]) -> Tokenizer:
    if name == "auto":
        first = itertools.islice(TextsCorpus(corpus, **reading), _LINES_FOR_CHOOSING)
        name = choose_tokenizer(name, list(map(" ".join, first)))
    return Tokenizer(name, lowercase=lowercase)


def _count_passes(wants_phrases: bool, passes: int | None, outputs: int) -> int:
    if passes and outputs not in (0, passes):
        raise click.UsageError(f"each of the {passes} passes has its own phrase model; give --save-phrases for each")
    return passes or outputs or int(wants_phrases)


def _find_phrases(text: Any, least: int, threshold: float, connectors: str | None, lowercase: bool) -> FrozenPhrases:
    """Return the phrases in which no word starts or ends with punctuation."""
    split = Tokenizer("whitespace", lowercase=lowercase)
    words = ENGLISH_CONNECTOR_WORDS if connectors is None else split(connectors.replace(",", " "))
    found = Phrases(text, least, threshold, connector_words=words).freeze()
    has_punctuation = pattern("punctuation in a phrase").search
    found.phrasegrams = {phrase: score for phrase, score in found.phrasegrams.items() if not has_punctuation(phrase)}
    return found


def _joined(text: Any, phrasers: list[FrozenPhrases]) -> Any:
    return functools.reduce(lambda inner, phraser: JoinedCorpus(phraser, inner), phrasers, text)


def _count(text: Any, **settings: Any) -> Word2Vec:
    model = _model(**settings)
    model.corpus_total_words, model.corpus_count = model.scan_vocab(text)
    model.prepare_vocab()
    return model


def _train_on_cluster(
    corpus: Any, scheduler: str, reading: dict[str, Any], phrasers: list[FrozenPhrases], settings: dict[str, Any]
) -> Word2Vec:
    if phrasers:
        reading = reading | {"tokenizer": functools.reduce(PhraseTokenizer, phrasers, reading["tokenizer"])}
    with import_extra("distributed", "dask").Client(scheduler) as client:
        return distributed.train(corpus, client, **reading, **settings)


def _save_counts(model: Word2Vec, path: str | None, tools_path: str | None) -> None:
    """Write the word counts. In the original tool's format, the first word is </s>, which marks a line's end."""
    counts = dict(zip(model.wv.index_to_key, model.wv.expandos["count"].tolist(), strict=True))
    for target, first in ((path, {}), (tools_path, {"</s>": model.corpus_count})):
        if target:
            with writing(target) as file:
                write_counts(file, encode_keys(rows := first | counts, binary=False), rows.values())


def _warn_of_raw_text(model: Word2Vec) -> None:
    counts, tokens = model.wv.expandos["count"], model.corpus_total_words or 0
    stuck = sum(count for word, count in zip(model.wv.index_to_key, counts, strict=True) if _ENDS_IN_PUNCTUATION(word))
    if stuck > tokens / 50:
        warn("many words have punctuation stuck to them; --tokenizer words splits it off")
    elif counts.sum() < tokens / 4:
        warn("most tokens were too rare to keep; lower --min-count or, for Chinese, add --chinese")
