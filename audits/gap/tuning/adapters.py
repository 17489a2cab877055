"""The adapters' files. They are made from the documents alone, and kept only while their audit can go on."""

import hashlib
import shutil
from pathlib import Path

from django.conf import settings

from audits.models import Audit, Kind
from runs.models import Run, WorkItem
from studies.errors import InputError
from studies.hashing import content_hash


def path_of(audit: Audit, copy: int) -> Path:
    return _root() / _folder_of(audit) / f"copy-{copy}.safetensors"


def read_adapter(path: Path) -> dict | None:
    """None if it is missing or damaged, and so has to be made again."""
    from safetensors import SafetensorError
    from safetensors.torch import load

    try:
        return dict(load(path.read_bytes()))
    except (FileNotFoundError, SafetensorError):
        return None


def write_adapter(path: Path, tensors: dict) -> None:
    from safetensors.torch import save

    partial = path.with_suffix(".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(save(tensors))
        partial.replace(path)
    except OSError as error:
        raise InputError(f"An adapter cannot be written in {_root()}: {error.strerror}.") from None


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def discard_unneeded() -> None:
    """Those on this machine whose audit is complete, cancelled, or gone with its study."""
    if folders := list(_root().glob("audit-*")):
        audits = Audit.objects.filter(kind=Kind.GAP).exclude(run__state=Run.State.CANCELLED)
        needed = {
            _folder_of(audit)
            for audit in audits.select_related("run").defer("dataset", "result")
            if audit.run
            and (not audit.is_finished or audit.run.items.filter(state=WorkItem.State.FAILED).exists())
        }
        for folder in folders:
            if folder.name not in needed:
                shutil.rmtree(folder, ignore_errors=True)


def _root() -> Path:
    return Path(settings.HOME) / "adapters"


def _folder_of(audit: Audit) -> str:
    """After a restore, another audit may be given the same number."""
    return f"audit-{audit.pk}-{content_hash([audit.hash, int(audit.created_at.timestamp())])[:12]}"
