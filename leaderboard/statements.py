"""What a study says in its own words: its declaration, a notice, and why it withdrew a snapshot."""

from leaderboard.models import Declaration, Notice, Snapshot, Withdrawal
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study

MAX_LENGTH = 2000


def public_text(text: str, if_empty: str | None = None) -> str:
    text = text.strip()
    if if_empty and not text:
        raise InputError(if_empty)
    if len(text) > MAX_LENGTH:
        raise InputError(f"Keep it to {MAX_LENGTH:,} characters; this has {len(text):,}.")
    return text


def declare(study: Study, *, funding: str | None = None, conflicts: str | None = None) -> None:
    """None leaves a part as it was."""
    parts = {"funding": funding, "conflicts": conflicts}
    given = {name: public_text(text) for name, text in parts.items() if text is not None}
    Declaration.objects.update_or_create(study=study, defaults=given)


def declaration_of(study: Study) -> dict[str, str | None]:
    declared = Declaration.objects.filter(study=study).first() or Declaration()
    return {"funding": declared.funding or None, "conflicts": declared.conflicts or None}


def find_snapshot(study: Study, number: int) -> Snapshot:
    snapshots = study.snapshots.defer("details")
    if snapshot := snapshots.filter(pk=number).first():
        return snapshot
    known = ", ".join(map(str, snapshots.order_by("pk").values_list("pk", flat=True))) or "none yet"
    raise InputError(f"The study has no snapshot {number} (snapshots: {known}).")


def withdraw(snapshot: Snapshot, reason: str, actor: User | None = None) -> Withdrawal:
    reason = public_text(reason, "Withdrawing a snapshot needs a written reason.")
    with locked(snapshot.study):
        _require_not_withdrawn(snapshot)
        return Withdrawal.objects.create(snapshot=snapshot, reason=reason, by=actor)


def add_note(snapshot: Snapshot, text: str, actor: User | None = None) -> Notice:
    _require_not_withdrawn(snapshot)
    text = public_text(text, "Write the notice.")
    with locked(snapshot.study):
        if (last := snapshot.notices.last()) and last.text == text:
            raise InputError(f"Snapshot {snapshot.pk} carries that notice already.")
        return snapshot.notices.create(kind=Notice.Kind.NOTE, text=text, by=actor)


def _require_not_withdrawn(snapshot: Snapshot) -> None:
    if Withdrawal.objects.filter(snapshot=snapshot).exists():
        raise InputError(f"Snapshot {snapshot.pk} has been withdrawn already.")
