import socket
import subprocess
import sys

import pytest

from quoth.base.errors import Unavailable
from quoth.lib.encoders.embedding import BuiltinEmbedder


def test_a_vector_does_not_depend_on_its_batch(builtin_embedder):
    assert (
        builtin_embedder.embed(["a car", "long " * 5000, "\ud800", ""])[0]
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
        "import pathlib, sys; from quoth.lib.encoders import embedding; embedding.CONNECT_SECONDS = 0.2\n"
        "embedding.BuiltinEmbedder(pathlib.Path(sys.argv[1])).install()"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        done = subprocess.run(
            [sys.executable, "-c", script, tmp_path], capture_output=True, text=True, timeout=120
        )
    assert "Unavailable: The embedding model could not be downloaded" in done.stderr
