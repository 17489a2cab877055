"""Text to vectors, at an OpenAI-compatible endpoint or with MiniLM on this machine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from runs.endpoints import served_model
from runs.engine.background import Attempt
from runs.engine.single_calls import call_with_retries
from runs.extras import extras_of
from runs.models import Endpoint
from runs.provider_messages import quoting
from runs.providers.openai.client import Client
from runs.replies import Outcome
from simulation.realism.distances import Vectors
from studies.errors import InputError

EmbedBatch = Callable[[list[str]], Sequence[list[float]]]

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_LOCAL_FILES = ("tokenizer.json", "onnx/model.onnx")
_LOCAL_TOKENS = 256
_BATCH = 32


def embed(
    texts: list[str], embed_batch: EmbedBatch, model: str, report: Callable[[int, int], None]
) -> Vectors:
    """A row of unit length for each text. `report` is told how many distinct texts are done, and of how many."""
    # Texts of like length share a batch, so that little of it is padding.
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    rows: list[list[float]] = []
    for at in range(0, len(distinct), _BATCH):
        report(at, len(distinct))
        rows += embed_batch(distinct[at : at + _BATCH])
    report(len(distinct), len(distinct))
    try:
        by_text = dict(zip(distinct, rows, strict=True))
        vectors = np.array([by_text[text] for text in texts], dtype=np.float64)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        usable = vectors.ndim == 2 and vectors.shape[1] >= 2 and (np.isfinite(lengths) & (lengths > 0)).all()
    except (TypeError, ValueError):
        usable = False
    if not usable:
        raise InputError(f"{model} did not give one usable vector for each text.")
    return vectors / lengths


@contextmanager
def at_endpoint(endpoint: Endpoint, model: str, attempt: Attempt[Any]) -> Iterator[EmbedBatch]:
    def embed_batch(texts: list[str]) -> Sequence[list[float]]:
        reply = call_with_retries(attempt, endpoint, lambda: client.embed(model, texts, extras))
        if reply.problem:
            # The provider's words only if they are about the account. Others may quote the corpus.
            message = reply.message if reply.outcome is Outcome.STOPPED else ""
            raise InputError(quoting(f"{reply.problem} ({model} at {endpoint.base_url})", message))
        return reply.embeddings

    extras = extras_of(served_model(endpoint, model))
    with closing(Client(endpoint)) as client:
        yield embed_batch


@contextmanager
def on_this_machine(model: str) -> Iterator[EmbedBatch]:
    try:
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession, SessionOptions
        from tokenizers import Tokenizer
    except ImportError:
        raise InputError(
            'Local embeddings need the optional extra. In Calibrant\'s folder, run: pip install ".[embeddings]"'
        ) from None
    try:
        vocabulary, weights = (
            str(Path(model, name)) if Path(model).is_dir() else hf_hub_download(model, name)
            for name in _LOCAL_FILES
        )
        tokenizer = _padding_and_cutting(Tokenizer.from_file(vocabulary))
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

    yield embed_batch


def _padding_and_cutting(tokenizer: Any) -> Any:
    import tokenizers

    if not hasattr(tokenizer, "compile"):
        # Before version 1, which is what transformers installs.
        tokenizer.enable_truncation(_LOCAL_TOKENS)
        tokenizer.enable_padding()
        return tokenizer
    tokenizer.truncation = tokenizers.Truncation(max_length=_LOCAL_TOKENS)
    tokenizer.padding = tokenizers.Padding()
    return tokenizer.compile()
