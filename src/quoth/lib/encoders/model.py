"""A built-in model's life: downloaded once, checked, converted into the cache, and loaded when first used."""

import hashlib
import logging
import os
import shutil
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from quoth.base.errors import QuothError, Unavailable
from quoth.base.progress import Progress, Step, silent

# What publishers give.
TOKENIZER, WEIGHTS = "tokenizer.json", "model.safetensors"
# What is made of it. Raise CONVERSION when that changes.
GRAPH, TABLE, VOCABULARY = "graph.onnx", "tokens.npy", "vocabulary.txt"
CONVERSION = 1

CONNECT_SECONDS = 4.0
MAX_THREADS = 8

T = TypeVar("T")


class Network:
    """A loaded model, which reads one text at a time. Threads may share it."""

    def __init__(self, folder: Path, tokenizer: Any) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import numpy as np
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Threads across texts are quicker than threads within one.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._table = np.load(folder / TABLE, mmap_mode="r")
        self.tokenizer = tokenizer

    def run(self, ids: list[int], **more: list[int]) -> Any:
        import numpy as np

        inputs = {name: np.array([values], np.int64) for name, values in more.items()}
        inputs["tokens"] = self._table[ids].astype(np.float32)[None]
        inputs["positions"] = np.arange(len(ids), dtype=np.int64)[None]
        return self._session.run(None, inputs)[0].ravel()


class BuiltinModel(ABC):
    """`copies` holds the publishers' files, in a folder for each model, for machines that cannot download."""

    name: ClassVar[str]
    revision: ClassVar[str]
    sha256: ClassVar[dict[str, str]]

    def __init__(self, cache: Path, copies: Path | None = None) -> None:
        short_name = self.name.rpartition("/")[2]
        self._folder = cache / f"{short_name}-{self.revision[:12]}-{CONVERSION}"
        self._copy = copies and copies / short_name
        self._lock = threading.Lock()
        self._network: Network | None = None

    def is_installed(self) -> bool:
        """Whether it can be used without a download."""
        return self._network is not None or (self._folder / GRAPH).is_file()

    def install(self, progress: Progress = silent) -> None:
        """Raises Unavailable. Of several processes, one downloads and the others wait."""
        if self.is_installed():
            return
        from filelock import FileLock

        scratch = self._folder.with_name(f"{self._folder.name}.partial")
        try:
            scratch.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._folder}.lock"):
                if not self.is_installed():
                    self._fetch_and_convert(scratch, progress)
                shutil.rmtree(scratch, ignore_errors=True)
        except QuothError:
            raise
        except Exception as error:
            raise Unavailable(
                f"The model {self.name} could not be downloaded ({_first_line(error)}).",
                "Run `quoth sync` when the model hub can be reached.",
            ) from error

    def load(self) -> Network:
        """Raises Unavailable."""
        with self._lock:
            if self._network is None:
                if not self.is_installed():
                    raise Unavailable(f"The model {self.name} is not downloaded yet.", "Run `quoth sync`.")
                try:
                    self._network = Network(self._folder, self._open_tokenizer(self._folder))
                except Exception as error:
                    if not isinstance(error, ImportError | MemoryError):
                        shutil.rmtree(self._folder, ignore_errors=True)
                    message = f"The model {self.name} did not load ({_first_line(error)})."
                    raise Unavailable(message, "Run `quoth sync`.") from error
            return self._network

    @abstractmethod
    def _convert(self, published: Path, folder: Path) -> None: ...

    @abstractmethod
    def _open_tokenizer(self, folder: Path) -> Any: ...

    def _fetch_and_convert(self, scratch: Path, progress: Progress) -> None:
        if self._copy is None:
            self._download(scratch, progress)
        if not self._is_intact(self._copy or scratch):
            if self._copy is None:
                shutil.rmtree(scratch)
                raise ValueError("its checksum is wrong")
            raise Unavailable(
                f"{self._copy} does not hold the model {self.name}.",
                f"Copy its {TOKENIZER} and {WEIGHTS} at revision {self.revision[:12]} there.",
            )
        converted = Path(tempfile.mkdtemp(dir=scratch))
        self._convert(self._copy or scratch, converted)
        converted.chmod(0o755)
        shutil.rmtree(self._folder, ignore_errors=True)
        converted.rename(self._folder)

    def _is_intact(self, published: Path) -> bool:
        for name, digest in self.sha256.items():
            if not (published / name).is_file():
                return False
            with (published / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                    return False
        return True

    def _download(self, folder: Path, progress: Progress) -> None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        os.environ["HF_HUB_DISABLE_XET"] = "1"
        from huggingface_hub import hf_hub_download, hf_hub_url
        from tqdm import tqdm  # type: ignore[import-untyped]

        # The client warns of each retry. If the last fails too, `install` says so once.
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        subject = self.name.rpartition("/")[2]

        class Bar(tqdm):  # type: ignore[misc]
            """Passes the client's count of bytes on, and draws nothing itself."""

            def __init__(self, *, total: int, initial: int = 0, **_: Any) -> None:
                super().__init__(total=total, initial=initial, disable=True)

            def update(self, n: int = 1) -> None:
                self.n += n
                progress(Step("downloading", subject, self.n >> 20, self.total >> 20))

        progress(Step("downloading", subject))
        _probe(hf_hub_url(self.name, TOKENIZER, revision=self.revision))
        for name in self.sha256:
            hf_hub_download(
                self.name, name, revision=self.revision, local_dir=folder, token=False, tqdm_class=Bar
            )


def for_each(function: Callable[[str], T], texts: Sequence[str]) -> list[T]:
    """Map over texts, on as many cores as there are."""
    from concurrent.futures import ThreadPoolExecutor

    from quoth.base.process_pool import usable_cores

    if (threads := min(len(texts), usable_cores(), MAX_THREADS)) < 2:
        return list(map(function, texts))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, texts))


def windows(ids: list[int], most: int) -> list[list[int]]:
    """Tokens in as few even runs as hold `most` each, so that none is cut off."""
    count = max(1, -(-len(ids) // most))
    return [ids[len(ids) * number // count : len(ids) * (number + 1) // count] for number in range(count)]


def _probe(address: str) -> None:
    """The hub's client retries for long, and no timeout covers a name lookup: ask once, and stop waiting."""
    from concurrent.futures import Future

    from huggingface_hub import get_hf_file_metadata, get_session

    # Loading the certificates is slow on a busy machine, and says nothing about the network.
    get_session()
    reached: Future[object] = Future()

    def ask() -> None:
        try:
            reached.set_result(get_hf_file_metadata(address, token=False, timeout=CONNECT_SECONDS))
        except Exception as error:
            reached.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    reached.result(CONNECT_SECONDS)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
