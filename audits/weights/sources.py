"""Which model an operator means, and where its files are."""

import hashlib
import json
import re
from pathlib import Path

from django.conf import settings

from audits.weights.extra import check_can_launch
from studies.errors import InputError
from studies.files.notes import quoted
from studies.hashing import content_hash

FORMS = "a Hugging Face name, with @REVISION if you like, or a folder"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@\w[\w./-]*)?", re.ASCII)
# Weights, settings and vocabularies. Neither code nor a pickle is ever fetched.
_SUFFIXES = (".safetensors", ".json", ".txt", ".model", ".jinja", ".tiktoken")
_LONGEST = 300


def choose_model(given: str) -> str:
    """As it is stored: a folder by its absolute path, since a worker has another working directory."""
    check_can_launch()
    name = given.strip()
    if not name or len(name) > _LONGEST or not name.isprintable():
        raise InputError(f"A model is {FORMS}, in at most {_LONGEST} characters.")
    folder = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if _is_folder(folder):
        return str(folder.resolve())
    # With Redis the folder may be on the worker's machine alone.
    if _HUB_NAME.fullmatch(name) or (folder.is_absolute() and not settings.EMBEDDED_WORKER):
        return name
    raise InputError(f"{quoted(name)} is neither a folder nor a Hugging Face name, such as owner/model.")


def fetch(name: str, commit: str = "") -> tuple[Path, str]:
    """The folder of its files, and their revision: a commit of the Hub's, or a hash of a folder's files."""
    if Path(name).is_absolute():
        _check_files(name, Path(name))
        return Path(name), "sha256:" + _hash_of(Path(name))
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    try:
        found = snapshot_download(
            repository,
            revision=commit or revision or None,
            allow_patterns=[f"*{suffix}" for suffix in _SUFFIXES],
            ignore_patterns=["*/*"],
        )
    except Exception as error:
        raise InputError(
            f"{name} could not be fetched from Hugging Face ({type(error).__name__}). Check its name, and that "
            "the worker can reach the Hub. A private or gated model needs HF_TOKEN in the worker's environment."
        ) from None
    _check_files(name, Path(found))
    return Path(found), Path(found).name


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False


def _check_files(name: str, folder: Path) -> None:
    """Each of these would have transformers read a pickle, or run code that came with a model."""
    if not _is_folder(folder):
        raise InputError(f"The worker's machine has no folder {name}.")
    if (folder / "adapter_config.json").exists():
        raise InputError(f"{name} is an adapter. Merge it into its base model, and save that.")
    config = _json_in(name, folder / "config.json")
    indexes = [_json_in(name, index) for index in folder.glob("*.safetensors.index.json")]
    shards = [file for index in indexes for file in dict(index.get("weight_map") or {}).values()]
    if not any(folder.glob("*.safetensors")) or not all(
        str(file).endswith(".safetensors") for file in shards
    ):
        raise InputError(f"{name} has no weights in safetensors. A pickle can run code, so none is loaded.")
    if re.search(r'implementation\w*": (\{[^}]*)?"[^"]*/', json.dumps(config)):
        raise InputError(f"{name} asks for a kernel from the Hub, and no remote code is run.")
    if not str(config.get("transformers_weights", ".safetensors")).endswith((".safetensors", ".index.json")):
        raise InputError(f"{name} names weights that are not in safetensors, so they are not loaded.")


def _json_in(name: str, file: Path) -> dict:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, TypeError, ValueError):
        raise InputError(f"{name} has no readable {file.name}, so it is not a Hugging Face model.") from None


def _hash_of(folder: Path) -> str:
    digests = {}
    for path in folder.iterdir():
        if path.suffix in _SUFFIXES and path.is_file():
            with path.open("rb") as file:
                digests[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return content_hash(digests)
