"""Brings what earlier releases saved, in files and in pickles, up to today's fields."""

from collections.abc import Callable
from typing import Any

State = dict[str, Any]


def _network(state: State) -> State:
    """Add the training settings of 0.2.0. A fit that it began numbered the words as they came, and must go on so."""
    if run := state.get("_unfinished_run"):
        state = state | {"_unfinished_run": {"sorts_words": False} | run}
    return {"monitor": None, "checkpoint": None, "progress": False} | state


def _first_splitting(state: State) -> State:
    """Keep the rules by which 0.1.0 split texts."""
    return {"_splitting_version": 1} | state


def _labeller(state: State) -> State:
    return {"class_weight": None, "warm_start": False} | state


def _classifier(state: State) -> State:
    """Give each text one label, as 0.1.0 did, and turn the two routing fields of 0.2.0 into scikit-learn's one."""
    state = {"threshold": 0.5, "_label_form": "one label for each text"} | state
    if state.keys() & {"_fit_weights", "_score_weights"}:
        requests = {method: {"sample_weight": state.pop(f"_{method}_weights", None)} for method in ("fit", "score")}
        state["_metadata_request"] = requests
    return state


def _tagger(state: State) -> State:
    """Guess that spans start with a "B" label if every type has one. A tagger of 0.1.0 also has no CRF."""
    if "network" not in state:
        return state
    state = state | {"network": {"transitions": None} | state["network"]}
    if state.get("_begins_spans") is None:
        names = set(map(str, state["classes_"]))
        state["_begins_spans"] = names >= {f"B{name[1:]}" for name in names - {"O"}}
    return state


def _without_frame(state: State) -> State:
    """Treat a network that does not remember a DataFrame's columns and dates as one that learned from an array."""
    return {"_columns": None, "_timeline": None} | state


def _word_counter(state: State) -> State:
    """Split at white space and normalise nothing, as 0.1.0 did."""
    return ({"tokenizer": None, "tokenizer_": None} if "words_" in state else {"tokenizer": None}) | state


def _document_vectors(state: State) -> State:
    return {"_aliases": {}} | state


_UPGRADES: dict[str, list[Callable[[State], State]]] = {
    "Captioner": [_network, _without_frame],
    "Cooccurrence": [_word_counter],
    "DocumentVectors": [_first_splitting, _document_vectors],
    "Forecaster": [_network, _without_frame],
    "LanguageModel": [_network, _first_splitting],
    "OneHot": [_word_counter],
    "Seq2Seq": [_network],
    "SequenceTagger": [_network, _labeller, _tagger],
    "TextClassifier": [_network, _first_splitting, _labeller, _classifier],
    "Tfidf": [_word_counter],
}


def upgraded(saved_name: str, state: State) -> State:
    """Return a saved state with today's fields. The given dict is not changed."""
    for upgrade in _UPGRADES.get(saved_name, ()):
        state = upgrade(state)
    return state
