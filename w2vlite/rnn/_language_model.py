"""The one-to-one network that predicts each next token of a stream."""

import collections
import dataclasses
import functools
import math
import numbers
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._estimators import as_column
from .._support import real_number, whole_number
from ..corpus import (
    MAX_TEXT_TOKENS,
    SPLITTING_VERSION,
    by_count,
    choose_tokenizer,
    composed,
    pattern,
    split_texts,
    splitter,
)
from ..formats import fields
from ..vectors import report_coverage
from ._estimator import NetworkEstimator, new_rng
from ._examples import count_trained_steps
from ._layers import Composite, Embedding, Linear, Sequences, ranges
from ._loop import MAX_PART_TOKENS, Partition, TrainingTask
from ._recurrent import Recurrent
from ._tape import BatchLoss, Tape, softmax
from ._words import new_table, rows_of

# The backward pass samples the words whose predicted probability is below 1 in this many, and skips most of them.
GRADIENT_SAMPLING = 50
END, UNKNOWN_TOKEN = "\n", "<unk>"
END_ID, UNKNOWN_ID = 0, 1
# Each held-out piece starts from a blank state, so they are long.
HELD_OUT_TOKENS = 1024
# A lane starts from a blank state too. A short stream gets fewer lanes, so that most of its tokens have a history.
MIN_WINDOWS_PER_LANE = 4


@dataclass(frozen=True)
class LanguageNetwork(Composite):
    """The language model's layers, and the token that each id stands for."""

    tokens: list[Any]
    table: Embedding
    recurrent: Recurrent
    output: Linear

    @functools.cached_property
    def _ids(self) -> dict[Any, int]:
        return {token: at for at, token in enumerate(self.tokens)}

    def encode(self, tokens: list[Any]) -> np.ndarray:
        """Return the tokens' ids with an END before them, as if a line had just ended."""
        return np.array([END_ID, *(self._ids.get(token, UNKNOWN_ID) for token in tokens)], np.int64)

    def advance(self, tape: Tape, ids: Sequences, state: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the output layer's input after each token, and the final state."""
        states, state = tape.read(self.table, self.recurrent, ids, state)
        return tape.drop(states.rows), state

    def read(self, ids: np.ndarray, state: np.ndarray | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Run `advance` along one stream, in pieces of MAX_PART_TOKENS."""
        for start in range(0, len(ids), MAX_PART_TOKENS):
            piece = ids[start : start + MAX_PART_TOKENS]
            rows, state = self.advance(Tape(), Sequences(piece, [len(piece)]), state)
            yield rows, state

    def next_scores(self, ids: np.ndarray, state: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the logits of the token after these, and the state."""
        ((rows, state),) = collections.deque(self.read(ids, state), maxlen=1)
        return self.output(rows[-1:])[0].astype(np.float64), state


@dataclass(kw_only=True, eq=False, repr=False)
class LanguageModel(NetworkEstimator, saved_name="LanguageModel"):
    r"""A recurrent network that predicts the next word or character.

    The text is a string, a list of tokens, or a list of either. It is all joined into one stream, in which the token
    "\n" ends each line and each text. Training reads `batch_size` parts of the stream side by side, and uses the
    stream's end as the validation set.

    Args:
        embeddings: Pretrained `KeyedVectors`, or None to learn word vectors from scratch.
        embedding_size: The size of vectors that are learned from scratch. None means 100.
        tokenizer: How strings are split, as in `TextClassifier`. Here "characters" keeps spaces, and case is kept.
        max_vocab_size: The size of the vocabulary, including "\n" and "<unk>", which stands for all rarer tokens.
        bptt_window: Truncates backpropagation through time to this many tokens. The hidden state carries on.

    Attributes:
        tokenizer_: The tokenizer in use, which "auto" has chosen if that was the setting.
    """

    embeddings: Any = field(default=None, kw_only=False)
    embedding_size: int | None = None
    tokenizer: str | Callable[[str], Iterable[str]] = "auto"
    max_vocab_size: int = 10_000
    bptt_window: int = 32
    hidden_size: int = 256
    dropout: float = 0.2
    patience: int = 2

    _saved_fields = NetworkEstimator._saved_fields | fields(
        "embeddings embedding_size tokenizer max_vocab_size bptt_window tokenizer_ _splitting_version"
    )
    _network_class, _monitors = LanguageNetwork, ("loss",)

    @property
    def vocabulary_(self) -> list[Any]:
        """The tokens, in the order of the columns of `predict_proba`."""
        return self._fitted().tokens

    def fit(self, text: Any, y: None = None) -> "LanguageModel":
        """Train from scratch. If training fails, any earlier fit is kept. `y` is ignored."""
        settings, window = self._training_settings(), whole_number("bptt_window", self.bptt_window, 1, MAX_TEXT_TOKENS)
        size, texts = whole_number("max_vocab_size", self.max_vocab_size, 3), as_texts("text", text)
        tokenizer = settle_tokenizer(self.tokenizer, texts)
        stream = read_stream(texts, tokenizer, SPLITTING_VERSION)
        trained = count_trained_steps(len(stream), self.validation_fraction)

        counts, rng = collections.Counter(stream[:trained]), settings.rng
        common = by_count(counts) if settings.sorts_words else [token for token, _ in counts.most_common()]
        tokens = list(dict.fromkeys([END, UNKNOWN_TOKEN, *common]))[:size]
        given, width = self._given_vectors()
        table = new_table(tokens, given, width, rng)
        if given is not None:
            report_coverage(rows_of(given), collections.Counter(token for token in stream if token != END))
        recurrent = _with_short_memory(self._new_recurrent(table.embedding_dim, rng))
        network = LanguageNetwork(tokens, table, recurrent, Linear(recurrent.output_size, len(tokens), seed=rng))
        ids = network.encode(stream)
        # Starting from the tokens' frequencies spares the recurrent layer from saturating to learn them.
        network.output.weights["bias"][:] = np.log((np.bincount(ids[:trained], minlength=len(tokens)) + 1) / trained)

        windows = StreamWindows(len(stream), trained, window, settings.batch_size)
        states = np.zeros((windows.lanes, recurrent._state_width), np.float32)

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            places, lanes = ranges(windows.starts[part], windows.sizes[part]), part % windows.lanes
            start = np.where(windows.goes_on[part, None], states[lanes], 0)
            rows, final = network.advance(tape, places._with_rows(ids[places.rows]), start)
            if tape.rng is not None:
                states[lanes] = final
            loss = tape.cross_entropy(network.output, rows, ids[places.rows + 1], sampling=GRADIENT_SAMPLING).loss
            return BatchLoss(loss)

        sizes = windows.sizes
        task = TrainingTask(network, loss_of, windows.partition, [tokens, ids], sizes, sizes, is_ordered=True)
        settings = dataclasses.replace(settings, batch_size=windows.lanes)
        self._train(task, settings, tokenizer_=tokenizer, _splitting_version=SPLITTING_VERSION)
        return self

    def score(self, text: Any, y: None = None) -> float:
        """Return the mean log-probability of the text's tokens, read as one stream. Higher is better."""
        network = self._fitted()
        ids = network.encode(read_stream(as_texts("text", text), self.tokenizer_, self._splitting_version))
        pieces = zip(network.read(ids[:-1]), range(1, len(ids), MAX_PART_TOKENS), strict=True)
        losses = (Tape().cross_entropy(network.output, rows, ids[at : at + len(rows)]).loss for (rows, _), at in pieces)
        return -sum(losses) / (len(ids) - 1)

    def perplexity(self, text: Any) -> float:
        r"""Return the text's perplexity, which is exp(-score). "\n" and "<unk>" count like any other token."""
        return float(np.exp(-self.score(text)))

    def predict_proba(self, prompts: Any) -> np.ndarray:
        """Return an array (prompts, vocabulary) with the probabilities of the token after each prompt."""
        scores = [self._after(prompt)[0] for prompt in as_column("prompts", prompts)]
        return softmax(np.reshape(scores, (-1, len(self.vocabulary_))))

    def predict(self, prompts: Any) -> list[Any]:
        """Return the likeliest known token after each prompt."""
        return [self.generate(prompt, 1, temperature=0)[0] for prompt in as_column("prompts", prompts)]

    def generate(
        self, prompt: Any = "", length: int = 50, *, temperature: float = 1.0, seed: int | None = None, stop: Any = None
    ) -> list[Any]:
        """Sample tokens that follow the prompt. "<unk>" is never drawn.

        Args:
            prompt: A string or a list of tokens.
            length: The most tokens to return.
            temperature: A value below 1 favours likely tokens, and 0 always takes the most likely one.
            seed: The random seed.
            stop: A token that ends the text, and is left out of it.
        """
        length, temperature = whole_number("length", length, 0), real_number("temperature", temperature, 0)
        (scores, state), rng, drawn = self._after(prompt), new_rng(seed), list[Any]()
        while len(drawn) < length:
            scores[UNKNOWN_ID] = -math.inf
            # The top score after adding Gumbel noise is a draw from the softmax.
            chosen = np.argmax(scores + min(temperature, 1e100) * rng.gumbel(size=len(scores)), keepdims=True)
            if (token := self._network.tokens[chosen[0]]) == stop:
                break
            drawn.append(token)
            scores, state = self._network.next_scores(chosen, state)
        return drawn

    def _after(self, prompt: Any) -> tuple[np.ndarray, np.ndarray]:
        network = self._fitted()
        return network.next_scores(network.encode(tokens_of(prompt, self.tokenizer_, self._splitting_version)))


def _with_short_memory(layer: Recurrent) -> Recurrent:
    """Initialise a layer with a short memory. It then learns faster, as the next token depends most on the last few."""
    for name, values in layer.weights.items():
        if name.startswith("bias"):
            values[:] = 0
        if name.startswith("weight_hh"):
            values /= 2
    return layer


def as_texts(name: str, texts: Any) -> list[Any]:
    return [texts] if isinstance(texts, str) else as_column(name, texts)


def settle_tokenizer(tokenizer: Any, texts: list[Any]) -> Any:
    """Resolve "auto" as the classifier does, but by lines, because one string may be the whole corpus."""
    if isinstance(tokenizer, str) and tokenizer == "auto":
        parts = (filter(None, text.splitlines()) if isinstance(text, str) else [text] for text in texts)
        texts = [line for lines in parts for line in lines]
    return choose_tokenizer(tokenizer, texts or [""])


def tokens_of(text: Any, tokenizer: Any, version: int) -> list[Any]:
    """Return a list of tokens as it is, or a string's tokens, among which each line break is END."""
    split = splitter(tokenizer, version)
    if not isinstance(text, str):
        return split_texts([text], split, sys.maxsize - 1)[0]
    text = text.replace("\ufeff", "").replace("\r\n", END).replace("\r", END)
    if tokenizer == "characters":  # spaces too, unlike the classifier
        return list(text) if version == 1 or text.isascii() else pattern("clusters").findall(composed(text))
    return [token for line in split_texts(text.split(END), split, sys.maxsize - 1) for token in (*line, END)][:-1]


def read_stream(texts: list[Any], tokenizer: Any, version: int) -> list[Any]:
    """Return the tokens of all texts, each of which ends with END. A list of single tokens is one text."""
    is_unspaced = getattr(tokenizer, "name", tokenizer) in ("characters", "chinese")

    def is_one_token(text: Any) -> bool:
        if not isinstance(text, str):
            return isinstance(text, numbers.Integral)
        return len(tokens_of(text, tokenizer, version) if is_unspaced else text.split()) < 2

    if all(map(is_one_token, texts)):
        texts = [texts]
    stream: list[Any] = []
    for place, text in enumerate(texts):
        try:
            stream += tokens_of(text, tokenizer, version)
        except TypeError as error:
            raise type(error)(str(error).replace("position 0", f"position {place}", 1)) from None
        if stream and stream[-1] != END:
            stream.append(END)
    if all(token == END for token in stream):
        raise ValueError("there is no text")
    return stream


class StreamWindows:
    """Cuts the first `trained` tokens of a stream into parallel lanes, and each lane into windows.

    The rest of the stream is the validation set. Window n is in lane ``n % lanes``, so any `lanes` consecutive windows
    form a batch that continues the previous one.
    """

    def __init__(self, count: int, trained: int, window: int, most_lanes: int) -> None:
        self.lanes = max(1, min(most_lanes, trained // (MIN_WINDOWS_PER_LANE * window)))
        bounds = np.arange(self.lanes + 1) * trained // self.lanes
        starts = bounds[:-1] + np.arange(0, np.diff(bounds).max(), window)[:, None]
        held = np.arange(trained, count, HELD_OUT_TOKENS)
        self.starts = np.append(starts, held)
        self.sizes = np.append(np.minimum(bounds[1:] - starts, window), np.minimum(count - held, HELD_OUT_TOKENS))
        numbers = np.arange(len(self.sizes))
        self.partition = Partition(numbers[: starts.size], numbers[starts.size :])
        self.goes_on = (self.lanes <= numbers) & (numbers < starts.size)
