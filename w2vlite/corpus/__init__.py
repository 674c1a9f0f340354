"""Text files as streams of sentences, and the phrases in them."""

from ._cache import IdCache
from ._counting import Census, count_and_prune, count_words, warn_of_unsegmented
from ._documents import DocumentReader, TaggedBrownCorpus, TaggedDocument, TaggedLineDocument
from ._ids import Block, cut_sentences, join, lengths_of, read_blocks, regroup
from ._pairs import skipgram_pairs, window_sides
from ._phrase_scores import NEGATIVE_INFINITY, npmi_scorer, original_scorer
from ._phrases import ENGLISH_CONNECTOR_WORDS, FrozenPhrases, Phrases
from ._preparing import PhraseTokenizer
from ._readers import MAX_SENTENCE_LENGTH, BrownCorpus, LineSentence, PathLineSentences, Text8Corpus, TextsCorpus
from ._scripts import composed, composed_aliases, known_spelling, pattern
from ._sentences import as_tokens, sentences_of, warn_of_unsplit
from ._sources import READ_ONCE, Corpus, choose_corpus, first_strings, is_same_each_pass, split_strings, tokens_of
from ._stdlib import stdlib_sentences
from ._token_lists import MAX_TEXT_TOKENS, read_token_lists, split_texts, within_limit
from ._tokenizers import (
    SPLITTING_VERSION,
    TOKENIZERS,
    Split,
    Tokenizer,
    choose_for_spaced,
    choose_tokenizer,
    split_at_spaces,
    splitter,
)
from ._tokens import KEY_TYPES, any2unicode, any2utf8, by_count
from ._trimming import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP, TrimRule, keep_vocab_item, prune_vocab

__all__ = [
    "BrownCorpus",
    "FrozenPhrases",
    "LineSentence",
    "PathLineSentences",
    "Phrases",
    "TaggedBrownCorpus",
    "TaggedDocument",
    "TaggedLineDocument",
    "Text8Corpus",
    "TextsCorpus",
    "Tokenizer",
    "skipgram_pairs",
]
