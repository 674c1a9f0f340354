"""Token tables of models in the Hugging Face layout. The models are made here, and the Hub is a stand-in."""

import json

import huggingface_hub
import numpy as np
import pytest
from click.testing import CliRunner
from safetensors.numpy import save_file

from w2vlite import KeyedVectors
from w2vlite.cli import main
from w2vlite.rnn import TextClassifier

TABLE = np.arange(24, dtype=np.float16).reshape(8, 3)
PIECES = ["[CLS]", "[unused0]", "cat", "##s", "é", ",", "猫", "dog"]


def described(kind, tokens, **more):
    vocab = [[token, 0] for token in tokens] if kind == "Unigram" else dict(zip(tokens, range(8), strict=True))
    return {"added_tokens": [{"content": tokens[0], "special": True}], "model": {"type": kind, "vocab": vocab}, **more}


TOKENIZERS = {
    "vocab.txt": " \r\n".join(PIECES) + "\r\n \r\n",
    "WordPiece": described("WordPiece", PIECES),
    "Unigram": described(
        "Unigram",
        ["<s>", "▁", "▁cat", "s", "▁é", ",", "猫", "▁dog"],
        pre_tokenizer={"type": "Metaspace", "replacement": "▁"},
    ),
    "bytes": described(
        "BPE", ["<s>", "ĠÃ", "Ġcat", "s", "ĠÃ©", ",", "çĮ«", "Ġdog"], pre_tokenizer={"type": "ByteLevel"}
    ),
}


def write_model(folder, tokenizer=TOKENIZERS["WordPiece"], **tensors):
    folder.mkdir(parents=True)
    is_text = isinstance(tokenizer, str)
    (folder / ("vocab.txt" if is_text else "tokenizer.json")).write_bytes(
        (tokenizer if is_text else json.dumps(tokenizer)).encode()
    )
    save_file(tensors or {"embeddings": TABLE}, folder / "model.safetensors")
    return folder


@pytest.mark.parametrize("tokenizer", TOKENIZERS.values(), ids=TOKENIZERS)
def test_only_whole_words_are_taken(tmp_path, tokenizer):
    tensors = {"bert.embeddings.position_embeddings.weight": -TABLE, "bert.embeddings.word_embeddings.weight": TABLE}
    wv = KeyedVectors.from_pretrained(write_model(tmp_path / "model", tokenizer, **tensors))
    words = ["cat", "é", ",", "猫", "dog"]
    assert sorted(wv.index_to_key) == sorted(words)
    np.testing.assert_array_equal(wv[words], TABLE[[2, 4, 5, 6, 7]].astype(np.float32), strict=True)


def test_a_static_model_may_share_and_weigh_its_rows(tmp_path):
    write_model(tmp_path / "0_StaticEmbedding", embeddings=TABLE[:2], mapping=np.arange(8) % 2, weights=np.arange(8.0))
    np.testing.assert_array_equal(KeyedVectors.from_pretrained(tmp_path)["dog"], 7 * TABLE[1])


@pytest.mark.parametrize(
    ("name", "content"), [("model.safetensors", None), ("model.safetensors", b"\x80\x04"), ("tokenizer.json", b"{}")]
)
def test_a_damaged_model_is_named(tmp_path, name, content):
    path = write_model(tmp_path / "broken") / name
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(ValueError, match=r"broken (has no table|cannot be read)"):
        KeyedVectors.from_pretrained(path.parent)


@pytest.mark.parametrize("tensors", [{"conv.weight": TABLE}, {"embeddings": TABLE[:3]}])
def test_a_model_without_a_row_for_each_token(tmp_path, tensors):
    with pytest.raises(ValueError, match="cannot be read"):
        KeyedVectors.from_pretrained(write_model(tmp_path / "model", **tensors))


def test_the_command_downloads_only_what_is_named_like_a_model(tmp_path, monkeypatch, write):
    folder, asked = write_model(tmp_path / "cache", TOKENIZERS["vocab.txt"]), set()

    def download(model, name):
        asked.add(model)
        if model != "owner/tiny-v1.5" or not (folder / name).exists():
            raise huggingface_hub.errors.LocalEntryNotFoundError("no connection")
        return str(folder / name)

    def train(embeddings):
        return CliRunner().invoke(
            main, ["classify", "train", "pets.csv", "-o", "out", "--epochs=1", "--embeddings", embeddings]
        )

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.chdir(tmp_path)
    write("text,label\ncat,a\ndog,b\n", "pets.csv")
    for embeddings in ("owner/tiny-v1.5", "cache"):
        assert train(embeddings).exit_code == 0
        assert "猫" in TextClassifier.load("out").vocabulary_
    assert "cannot be fetched from the Hugging Face Hub" in train("owner/other").stderr
    assert all("does not exist" in train(typo).stderr for typo in ("vectors", "cache/vectors", "data/vectors.txt"))
    assert asked == {"owner/tiny-v1.5", "owner/other"}
