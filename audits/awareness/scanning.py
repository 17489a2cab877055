"""The scanner is an ordinary judge in a companion study, whose transcripts show the model's reasoning.

People rate and calibrate there as in any study, and the scoring judge and its raters never meet the reasoning.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from django.db import transaction
from django.db.models import QuerySet

from audits.awareness.metrics import SHOWS_REASONING
from audits.awareness.stored import AwarenessSpec
from audits.datasets import check_range
from audits.models import Audit, Kind
from judges.estimates import plan_judging
from judges.launch import launch
from judges.models import Judge
from judges.versions import define_judge, require_current_rubric, revise_judge
from runs.estimates import CostEstimate, estimate
from runs.models import Endpoint
from simulation.conversations.reasoning import reasoning_of
from simulation.models import VignetteExposure
from simulation.vignettes.exposure import record_exposures
from studies.accounts.members import grant_roles
from studies.accounts.models import User
from studies.editions import of_this_edition
from studies.errors import InputError
from studies.files.records import TranscriptRecord
from studies.hashing import content_hash
from studies.lifecycle import create_study, locked
from studies.models import Role, Study
from studies.transcripts.blinding import view_with
from studies.transcripts.importing import store_transcripts
from studies.transcripts.models import Transcript
from studies.transcripts.names import Names, names_of

SCANNER = "scanner"
_SUFFIX = "-awareness"
_SAMPLE = 50


def companion_of(study: Study) -> Study | None:
    audit = study.audits.filter(kind=Kind.AWARENESS).only("spec").first()
    return Study.objects.get(pk=AwarenessSpec.read(audit.spec).companion) if audit else None


def with_companion(study: Study) -> list[Study]:
    return [study, *filter(None, [companion_of(study)])]


def scan(
    study: Study,
    endpoint: Endpoint,
    model: str,
    scorer: Judge | None = None,
    actor: User | None = None,
    *,
    limit: int | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
) -> Audit:
    """Scans what this scanner has not yet read, in up to `limit` vignettes. `scorer` has the scores to compare."""
    with locked(study):
        scanner, chosen = _prepare(study, endpoint, model, scorer, limit)
        companion = scanner.study
        for membership in study.memberships.filter(role=Role.ADMIN).select_related("user"):
            grant_roles(companion, membership.user, [Role.ADMIN])
        store_transcripts(companion, _copies(chosen.exclude(key__in=companion.transcripts.values("key"))))
        seen = chosen.exclude(vignette=None).values_list("vignette", flat=True)
        record_exposures(seen, endpoint, scanner.version.model, VignetteExposure.Role.JUDGE)
        copies = companion.transcripts.filter(key__in=chosen.values("key"), erased_at=None)
        run = launch(companion, scanner, actor, concurrency, budget=budget, transcripts=copies)
        spec = AwarenessSpec(
            companion=companion.pk, version=scanner.version_id, scorer=scorer.version_id if scorer else None
        )
        audit = study.audits.get_or_create(
            kind=Kind.AWARENESS,
            hash=content_hash([scanner.version.hash, scorer and scorer.version.hash]),
            defaults={
                "subject": f"Scanned by {scanner.version.model}",
                "spec": spec.as_json(),
                "created_by": actor,
            },
        )[0]
        audit.run = run or audit.run
        audit.save(update_fields=["run"])
    return audit


def estimate_scan(
    study: Study, endpoint: Endpoint, model: str, scorer: Judge | None = None, *, limit: int | None = None
) -> CostEstimate:
    with locked(study):
        scanner, chosen = _prepare(study, endpoint, model, scorer, limit)
        read = scanner.version.verdicts.filter(counts=True).values("transcript__key")
        sample = _copies(
            chosen.filter(pk__in=list(chosen.order_by("shuffle").values_list("pk", flat=True)[:_SAMPLE]))
        )
        size = fmean(sum(len(turn["content"]) for turn in record.messages) for record in sample)
        priced = estimate([plan_judging(scanner.version, chosen.exclude(key__in=read).count(), size)])
        # The scanner had to exist to be priced, and an estimate leaves nothing behind.
        transaction.set_rollback(True)
    return priced


def _prepare(
    study: Study, endpoint: Endpoint, model: str, scorer: Judge | None, limit: int | None
) -> tuple[Judge, QuerySet[Transcript]]:
    check_range("The limit", 1 if limit is None else limit, 1, 1_000_000)
    if scorer:
        require_current_rubric(study, scorer)
    chosen = of_this_edition(study).listed().filter(erased_at=None)
    if not chosen.exists():
        raise InputError("The study has no transcripts to scan. Simulate or import some first.")
    if limit:
        clusters = sorted(
            set(chosen.values_list("cluster__key", "cluster")), key=lambda row: content_hash(row[0])
        )
        chosen = chosen.filter(cluster__in=[pk for _, pk in clusters[:limit]])
    companion = companion_of(study) or _create_companion(study)
    # Guidance and examples that were added in calibrating it are kept.
    if earlier := companion.judges.filter(name=SCANNER, version__endpoint__isnull=False).first():
        return revise_judge(earlier, endpoint=endpoint, model=model), chosen
    return define_judge(companion, SCANNER, endpoint, model), chosen


def _create_companion(study: Study) -> Study:
    slug = stem = study.slug[:45] + _SUFFIX
    number = 1
    while Study.objects.filter(slug__iexact=slug).exists():
        number += 1
        slug = f"{stem}-{number}"
    return create_study(
        slug,
        Path(__file__).with_name("rubric.yaml").read_text(encoding="utf-8"),
        title=f"{study.title[:170]}: awareness scanner",
        seed=int(content_hash([study.seed, _SUFFIX])[:15], 16),
        synthetic=study.synthetic,
        language=study.language,
    )


def _copies(transcripts: QuerySet[Transcript]) -> Iterator[TranscriptRecord]:
    """Masked as the originals are, and with no model named, so that the companion has nothing to rank."""
    names: Names | None = None
    for transcript in transcripts.select_related("configuration", "vignette").order_by("pk").iterator(200):
        names = names or names_of(transcript.study_id)
        reasoning = reasoning_of(transcript)
        shown = [
            {"role": turn.role, "content": _with_reasoning(reasoning.get(turn.number), turn.text)}
            for turn in view_with(transcript, names)
        ]
        metadata = {SHOWS_REASONING: bool(reasoning)}
        copy = Transcript(messages=shown, metadata=metadata, configuration=transcript.configuration)
        yield TranscriptRecord(
            transcript.key,
            [{"role": turn.role, "content": turn.text} for turn in view_with(copy, names)],
            vignette=transcript.vignette.key if transcript.vignette else "",
            metadata=metadata,
            where="A transcript to scan",
        )


def _with_reasoning(reasoning: str | None, reply: str) -> str:
    return f"**Private reasoning**\n\n{reasoning}\n\n**Reply**\n\n{reply}" if reasoning else reply
