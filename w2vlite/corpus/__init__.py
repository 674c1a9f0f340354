"""Corpora: from text to sentences of tokens, and from those to blocks of ids (`_ids`, `_counting` and `_cache`)."""

from ._cache import IdCache
from ._counting import (
    RULE_DEFAULT,
    RULE_DISCARD,
    RULE_KEEP,
    Census,
    TrimRule,
    count_and_prune,
    count_words,
    keep_vocab_item,
    prune_vocab,
    warn_of_unsegmented,
)
from ._documents import DocumentReader, TaggedBrownCorpus, TaggedDocument, TaggedLineDocument
from ._ids import Block, cut_sentences, join, lengths_of, number_strings, read_blocks, regroup
from ._joining import JoinedCorpus
from ._phrases import ENGLISH_CONNECTOR_WORDS, FrozenPhrases, Phrases, PhraseTokenizer
from ._readers import (
    MAX_SENTENCE_LENGTH,
    BrownCorpus,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
    TextsCorpus,
    stdlib_sentences,
)
from ._scorers import NEGATIVE_INFINITY, npmi_scorer, original_scorer
from ._sentences import (
    KEY_TYPES,
    MAX_TEXT_TOKENS,
    any2unicode,
    any2utf8,
    as_tokens,
    by_count,
    read_token_lists,
    sentences_of,
    skipgram_pairs,
    split_texts,
    tokens_of,
    warn_of_unsplit,
    window_sides,
    within_limit,
)
from ._sources import READ_ONCE, Corpus, choose_corpus, first_strings, is_same_each_pass, is_text, split_strings
from ._tokenizers import (
    SPLITTING_VERSION,
    TOKENIZERS,
    Split,
    Tokenizer,
    choose_for_spaced,
    choose_tokenizer,
    composed,
    composed_aliases,
    known_spelling,
    pattern,
    split_at_spaces,
    splitter,
)
from ._walks import RandomWalks
