"""Text to vectors, with a local ONNX model. Importing this module loads nothing heavy."""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from pinlore_indexing.errors import PinloreError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * MAX_TOKENS
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class ModelUnavailable(PinloreError):
    """The model cannot be found, fetched or run. Everything but recall by meaning still works."""


class Model(NamedTuple):
    """Which model to use, and how. Without a folder it is all-MiniLM-L6-v2, from Hugging Face."""

    folder: str = ""
    pooling: str = "mean"
    query_prefix: str = ""
    document_prefix: str = ""


class Embedder:
    """A loaded model. Threads may share it. Raises `ModelUnavailable`."""

    def __init__(self, model: Model, *, download: bool = False, threads: int = 1) -> None:
        self._model = model
        weights, tokenizer = locate(model, download=download)
        # ONNX Runtime reports usage by default, and reads this when it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            from tokenizers import Tokenizer

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            options.log_severity_level = 4
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._tokenizer = Tokenizer.from_file(tokenizer)
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(MAX_TOKENS)
            self.dimensions = len(self._embed("probe"))
        except Exception as error:  # Both libraries raise bare `Exception`s for a bad file.
            reason = str(error).partition("\n")[0]
            raise ModelUnavailable(
                f"The model in {os.path.dirname(tokenizer)} cannot be run ({reason}). "
                "Replace or delete that folder, then run `pinlore reindex`."
            ) from error
        self.identity = _identity(model, weights, tokenizer)
        """Equal for two embedders exactly when their vectors can be compared, on any machine."""

    def queries(self, texts: Sequence[str]) -> Vectors:
        """One unit vector a row."""
        return self._embed_all(self._model.query_prefix, texts)

    def documents(self, texts: Sequence[str]) -> Vectors:
        """One unit vector a row."""
        return self._embed_all(self._model.document_prefix, texts)

    def _embed_all(self, prefix: str, texts: Sequence[str]) -> Vectors:
        import numpy as np

        # One at a time: a quantised model scales by the whole batch, so that a text's vector
        # would depend on its neighbours.
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for row, text in enumerate(texts):
            vectors[row] = self._embed(prefix + text)
        return vectors

    def _embed(self, text: str) -> Vectors:
        import numpy as np

        readable = text[:_MAX_CHARACTERS].encode(errors="replace").decode()  # no lone surrogates
        ids = np.array([self._tokenizer.encode(readable).ids or [0]], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        if output.ndim == 2:  # Otherwise the model has pooled its tokens itself.
            output = output[0] if self._model.pooling == "cls" else output.mean(axis=0)
        vector: Vectors = (output / (np.linalg.norm(output) or 1.0)).astype(np.float32)
        return vector


def locate(model: Model, *, download: bool = False) -> tuple[str, str]:
    """The paths of the weights and the tokenizer. Only `download` may use the network."""
    for library in ("onnxruntime", "lancedb"):
        if find_spec(library) is None:
            raise ModelUnavailable(f"{library} is not installed; it has no build for some platforms.")
    if not model.folder:
        return _from_hub(_WEIGHTS[0], download), _from_hub(_TOKENIZER, download)
    folder = os.path.expanduser(model.folder)
    if not os.path.isabs(folder):  # A cloned repository could then supply the model.
        raise ModelUnavailable(f"The setting `model.folder` must be an absolute path, not {folder}.")
    tokenizer = os.path.join(folder, _TOKENIZER)
    for name in _WEIGHTS:
        weights = os.path.join(folder, *name.split("/"))
        if os.path.isfile(weights) and os.path.isfile(tokenizer):
            return weights, tokenizer
    raise ModelUnavailable(
        f"{folder} holds no model: it needs {_TOKENIZER}, and model.onnx or onnx/model.onnx. "
        "Correct the setting `model.folder`."
    )


def _from_hub(name: str, download: bool) -> str:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(DEFAULT_MODEL, name, revision=_REVISION), str):
        return cached
    if not download:
        raise ModelUnavailable(
            "The model is not downloaded. `pinlore reindex` fetches it (23 MB) unless `model.download` "
            "is off; or name a copy in the setting `model.folder`."
        )
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # The model is public, so the user's Hugging Face token stays at home.
        # Asking first fails at once when offline, where a download would retry for most of a minute.
        get_hf_file_metadata(hf_hub_url(DEFAULT_MODEL, name, revision=_REVISION), token=False)
        return hf_hub_download(DEFAULT_MODEL, name, revision=_REVISION, token=False)
    except Exception as error:  # The hub's errors come from three libraries, with no common base.
        raise ModelUnavailable(
            f"The model {DEFAULT_MODEL} could not be downloaded ({type(error).__name__}). Run `pinlore "
            "reindex` when online, or name a copy in the setting `model.folder`."
        ) from error


def _identity(model: Model, *files: str) -> str:
    import hashlib

    digest = hashlib.sha256(repr((model[1:], MAX_TOKENS)).encode())
    for path in files:
        with open(path, "rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
