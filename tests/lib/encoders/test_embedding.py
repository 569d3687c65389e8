import socket
import subprocess
import sys

import numpy as np
import pytest

from quoth.base.errors import Unavailable
from quoth.lib.encoders.embedding import BuiltinEmbedder
from tests.support.embedder import CACHE


def test_cosines_are_those_on_the_model_card(builtin_embedder):
    # The examples and figures of IBM's card for the model (Apache-2.0).
    questions = [
        "What is the tallest mountain in Japan?",
        "Wer hat das Lied Achy Breaky Heart geschrieben?",
        "ドイツの首都はどこですか？",
    ]
    passage = "富士山は、静岡県と山梨県にまたがる活火山で、標高3776.12 mで日本最高峰の独立峰である。"
    cosines = np.array(builtin_embedder.embed(questions, query=True)) @ builtin_embedder.embed([passage])[0]
    assert cosines == pytest.approx([0.8869, 0.6792, 0.7534], abs=0.015)


def test_the_end_of_a_long_text_counts(builtin_embedder):
    filler = "The meeting was opened and the minutes were read. " * 55
    question, about, other = np.array(
        builtin_embedder.embed(["feeding zebras", filler + "Zebras are fed hay.", filler + "Rent is due."])
    )
    assert question @ about > question @ other + 0.01


def test_a_vector_does_not_depend_on_its_batch(builtin_embedder):
    assert (
        builtin_embedder.embed(["a car", "long " * 600, "\ud800", ""])[0]
        == builtin_embedder.embed(["a car"])[0]
    )


def test_without_the_model_embedding_is_unavailable(tmp_path):
    embedder = BuiltinEmbedder(tmp_path)
    assert not embedder.is_installed()
    with pytest.raises(Unavailable):
        embedder.embed(["text"])
    with pytest.raises(Unavailable, match="does not hold"):
        BuiltinEmbedder(tmp_path, tmp_path / "folder").install()


def test_a_hub_that_never_answers_is_given_up_on(tmp_path, monkeypatch):
    script = (
        "import pathlib, sys; from quoth.lib.encoders import embedding, model; model.CONNECT_SECONDS = 0.2\n"
        "embedding.BuiltinEmbedder(pathlib.Path(sys.argv[1])).install()"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        done = subprocess.run(
            [sys.executable, "-c", script, tmp_path], capture_output=True, text=True, timeout=120
        )
    assert f"Unavailable: The model {BuiltinEmbedder.name} could not be downloaded" in done.stderr


def test_a_damaged_model_is_downloaded_again(builtin_embedder, tmp_path):
    [folder] = [path.parent for path in CACHE.glob("granite*/graph.onnx")]
    (tmp_path / folder.name).mkdir()
    (tmp_path / folder.name / "graph.onnx").write_text("damaged")
    embedder = BuiltinEmbedder(tmp_path)
    assert embedder.is_installed()
    with pytest.raises(Unavailable, match="did not load"):
        embedder.embed(["text"])
    assert not embedder.is_installed()


def test_other_weights_than_the_pinned_ones_are_refused(tmp_path):
    copy = tmp_path / "copies" / "granite-embedding-97m-multilingual-r2"
    copy.mkdir(parents=True)
    for name in BuiltinEmbedder.sha256:
        (copy / name).write_text("something else")
    with pytest.raises(Unavailable, match="does not hold"):
        BuiltinEmbedder(tmp_path, copy.parent).install()


def test_characters_that_the_model_has_no_token_for_are_passed_over(builtin_embedder):
    plain, paged, *odd = builtin_embedder.embed(["Refunds", "\fRefunds", "\0\x1f", "\U00040000\U0010ffff"])

    assert paged == plain and all(len(vector) == 384 for vector in odd)
