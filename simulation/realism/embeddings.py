"""Text to vectors, at an OpenAI-compatible endpoint or with MiniLM on this machine."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from runs.models import Endpoint
from simulation.realism.distances import Vectors
from studies.errors import InputError

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_LOCAL_FILES = ("tokenizer.json", "onnx/model.onnx")
_LOCAL_TOKENS = 256
_BATCH = 32


class Embedder:
    """With no endpoint, `model` is a folder or a Hugging Face repository that holds an ONNX export."""

    def __init__(self, model: str = "", endpoint: Endpoint | None = None) -> None:
        if len(model) > 200 or (endpoint and not model):
            raise InputError("Name the embedding model, in up to 200 characters.")
        self.model, self.endpoint = model or LOCAL_MODEL, endpoint

    def embed(self, texts: list[str]) -> Vectors:
        """A row of unit length for each text."""
        embed_batch = _remote(self.endpoint, self.model) if self.endpoint else _local(self.model)
        # Texts of like length share a batch, so that little of it is padding.
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        rows = [
            row for at in range(0, len(distinct), _BATCH) for row in embed_batch(distinct[at : at + _BATCH])
        ]
        try:
            by_text = dict(zip(distinct, rows, strict=True))
            vectors = np.array([by_text[text] for text in texts], dtype=np.float64)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            usable = (
                vectors.ndim == 2 and vectors.shape[1] >= 2 and (np.isfinite(lengths) & (lengths > 0)).all()
            )
        except (TypeError, ValueError):
            usable = False
        if not usable:
            raise InputError(f"{self.model} did not give one usable vector for each text.")
        return vectors / lengths


def _remote(endpoint: Endpoint, model: str) -> Callable[[list[str]], list[list[float]]]:
    import openai

    key = os.environ.get(endpoint.api_key_env, "").strip() if endpoint.api_key_env else "none"
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"{endpoint.api_key_env} does not hold a key.")
    client = openai.OpenAI(
        base_url=endpoint.base_url,
        api_key=key,
        max_retries=3,
        timeout=endpoint.timeout_seconds,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )

    def embed_batch(texts: list[str]) -> list[list[float]]:
        try:
            data = client.embeddings.create(model=model, input=texts, encoding_format="float").data
            return [entry.embedding for entry in sorted(data, key=lambda entry: entry.index)]
        except openai.APIStatusError as error:
            raise InputError(
                f"Asked for embeddings from {model}, the endpoint answered HTTP {error.status_code}."
            ) from None
        except openai.APIConnectionError:
            raise InputError(f"The endpoint {endpoint.base_url} could not be reached.") from None
        except (AttributeError, TypeError, ValueError):
            raise InputError("The endpoint's answer is not a list of embeddings.") from None

    return embed_batch


def _local(model: str) -> Callable[[list[str]], list[list[float]]]:
    try:
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession, SessionOptions
        from tokenizers import Padding, Tokenizer, Truncation
    except ImportError:
        raise InputError(
            'Local embeddings need the optional extra. In Calibrant\'s folder, run: pip install ".[embeddings]"'
        ) from None
    try:
        vocabulary, weights = (
            str(Path(model, name)) if Path(model).is_dir() else hf_hub_download(model, name)
            for name in _LOCAL_FILES
        )
        settings = Tokenizer.from_file(vocabulary)
        settings.truncation, settings.padding = Truncation(max_length=_LOCAL_TOKENS), Padding()
        tokenizer = settings.compile()
        options = SessionOptions()
        # The other cores are left to the site.
        options.intra_op_num_threads = 1
        session = InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # tokenizers and onnxruntime raise nothing narrower
        raise InputError(
            f"{model} could not be loaded; it needs {' and '.join(_LOCAL_FILES)}. {error}"
        ) from None

    def embed_batch(texts: list[str]) -> list[list[float]]:
        encoded = tokenizer.encode_batch(texts)
        inputs = {
            "input_ids": np.array([each.ids for each in encoded], dtype=np.int64),
            "attention_mask": np.array([each.attention_mask for each in encoded], dtype=np.int64),
            "token_type_ids": np.array([each.type_ids for each in encoded], dtype=np.int64),
        }
        tokens = session.run(None, {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})[0]
        # The sum over real tokens, which is their mean once it is scaled to unit length.
        return (tokens * inputs["attention_mask"][:, :, None]).sum(axis=1).tolist()

    return embed_batch
