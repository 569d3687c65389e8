"""What turns text into vectors, and the model that comes with Quoth."""

import hashlib
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Protocol

from quoth.base.errors import Unavailable

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MAX_TOKENS = 256
CONNECT_SECONDS = 4.0

_TOKENIZER = "tokenizer.json"
_WEIGHTS = "onnx/model_quantized.onnx"
_SHA256 = {
    _TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    _WEIGHTS: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}


@dataclass(frozen=True)
class EmbeddingSpec:
    """All that decides which vector a text gets. Vectors of two specs never meet."""

    model: str
    revision: str
    dimensions: int
    address: str
    instruction: str
    preprocessing: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(astuple(self)).encode()).hexdigest()[:32]


class Embedder(Protocol):
    @property
    def spec(self) -> EmbeddingSpec: ...

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Sequence[Sequence[float]]:
        """One vector for each text. Raises Unavailable."""


BUILTIN_SPEC = EmbeddingSpec(MODEL, REVISION, 384, "builtin", "", f"int8, mean of {MAX_TOKENS} tokens")


class BuiltinEmbedder:
    """Runs on the processor. `folder` holds a copy of the model, for machines that cannot download it."""

    spec = BUILTIN_SPEC

    def __init__(self, cache: Path, folder: Path | None = None) -> None:
        self._given = folder is not None
        self._folder = folder or cache / f"{MODEL.rpartition('/')[2]}-{REVISION[:12]}"
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def is_installed(self) -> bool:
        return all((self._folder / name).is_file() for name in _SHA256)

    def install(self) -> None:
        if self._is_intact(self._folder):
            return
        if self._given:
            raise Unavailable(
                f"{self._folder} does not hold the embedding model.",
                f"Copy {_TOKENIZER} and {_WEIGHTS} of {MODEL} at revision {REVISION[:12]} into it.",
            )
        try:
            (self._folder / _WEIGHTS).parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                _download(Path(scratch))
                if not self._is_intact(Path(scratch)):
                    raise ValueError("its checksum is wrong")
                for name in _SHA256:
                    (Path(scratch) / name).replace(self._folder / name)
        except Exception as error:
            raise Unavailable(
                f"The embedding model could not be downloaded ({_first_line(error)}).",
                "Search stays lexical until a sync can reach the model hub.",
            ) from error

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[list[float]]:
        tokenizer, session = self._load()
        if len(texts) < 2:
            return [_embed_one(tokenizer, session, text) for text in texts]
        from concurrent.futures import ThreadPoolExecutor

        from quoth.base.process_pool import usable_cores

        # One text for each run: the model quantises by the range of a whole batch, so neighbours would
        # change a text's vector. Threads across texts are also faster than threads within one.
        with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
            return list(pool.map(lambda text: _embed_one(tokenizer, session, text), texts))

    @staticmethod
    def _is_intact(folder: Path) -> bool:
        try:
            return all(
                hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest
                for name, digest in _SHA256.items()
            )
        except OSError:
            return False

    def _load(self) -> tuple[Any, Any]:
        with self._lock:
            if self._loaded is None:
                if not self._is_intact(self._folder):
                    if not self._given and self.is_installed():
                        shutil.rmtree(self._folder, ignore_errors=True)
                    raise Unavailable("The embedding model is missing or damaged.", "Run `quoth sync`.")
                try:
                    self._loaded = _open_model(self._folder)
                except Exception as error:
                    raise Unavailable(f"The embedding model did not load ({_first_line(error)}).") from error
            return self._loaded


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def _download(folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_XET"] = "1"
    from concurrent.futures import Future

    from huggingface_hub import get_hf_file_metadata, get_session, hf_hub_download, hf_hub_url

    # Loading the certificates is slow on a busy machine, and says nothing about the network.
    get_session()

    # The client retries for long, and no timeout covers a name lookup: ask once, and stop waiting.
    reached: Future[object] = Future()

    def probe() -> None:
        try:
            address = hf_hub_url(MODEL, _TOKENIZER, revision=REVISION)
            reached.set_result(get_hf_file_metadata(address, token=False, timeout=CONNECT_SECONDS))
        except Exception as error:
            reached.set_exception(error)

    threading.Thread(target=probe, daemon=True).start()
    reached.result(CONNECT_SECONDS)
    for name in _SHA256:
        hf_hub_download(MODEL, name, revision=REVISION, local_dir=folder, token=False)


def _open_model(folder: Path) -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_file(folder / _TOKENIZER)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        str(folder / _WEIGHTS), options, providers=["CPUExecutionProvider"]
    )
    return tokenizer.compile(), session


def _embed_one(tokenizer: Any, session: Any, text: str) -> list[float]:
    import numpy as np

    readable = text[: MAX_TOKENS * 32].encode(errors="replace").decode()
    ids = np.array([tokenizer.encode(readable).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    vector: list[float] = (mean / np.linalg.norm(mean)).tolist()
    return vector
