"""A study's cohort: the vignettes that every configuration meets."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from simulation.models import Cohort, CohortMember
from simulation.vignettes.generation import checked_seed
from simulation.vignettes.profiles import profile_text
from simulation.vignettes.schema_files import schema_of
from simulation.vignettes.strata import balance_of, draw_stratified, traits_of
from studies.editions import other_editions
from studies.errors import InputError
from studies.hashing import content_hash
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.models import Vignette

DEFAULT_SIZE = 200
MAX_SIZE = 5_000


def frozen_cohort(study: Study) -> Cohort | None:
    return Cohort.objects.filter(study=study, frozen_at__isnull=False).first()


def cohort_vignette_ids(study: Study) -> set[int] | None:
    """None if the study has no frozen cohort."""
    cohort = frozen_cohort(study)
    return set(cohort.members.values_list("vignette", flat=True)) if cohort else None


def playable(study: Study) -> QuerySet[Vignette]:
    """Leaves out those that are only a name on imported transcripts, and those that an earlier edition played."""
    vignettes = study.vignettes.exclude(variables={})
    if study.edition == 1:
        return vignettes
    earlier = other_editions(study).filter(edition__lt=study.edition, cohort__frozen_at__isnull=False)
    played = CohortMember.objects.filter(cohort__study__in=earlier).values("vignette__key")
    inherited = study.transcripts.filter(from_edition__isnull=False, vignette__isnull=False).values(
        "vignette"
    )
    return vignettes.exclude(Q(key__in=played) | Q(pk__in=inherited), membership=None)


def draw_cohort(study: Study, size: int = DEFAULT_SIZE, seed: int | None = None) -> Cohort:
    """Replaces any earlier draw that is not frozen."""
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"A cohort holds from 1 to {MAX_SIZE:,} vignettes, not {size:,}.")
    schema, seed = schema_of(study), checked_seed(seed)
    pool = traits_of(schema, playable(study))
    if size > len(pool):
        raise InputError(
            f"A cohort of {size:,} needs as many vignettes, and the study has {len(pool):,}. "
            "Generate or import more, or draw fewer."
        )
    chosen = draw_stratified(pool, size, seed)
    vignettes = Vignette.objects.in_bulk(chosen)
    members = [
        CohortMember(
            vignette=vignette, profile=profile_text(schema, vignette.risks or {}, vignette.variables)
        )
        for vignette in (vignettes[pk] for pk in chosen)
    ]
    contents = sorted((m.vignette.key, m.vignette.risks, m.vignette.variables, m.profile) for m in members)
    with locked(study):
        if frozen_cohort(study):
            raise InputError(
                "The cohort is frozen, and cannot be drawn again. Another cohort needs a new edition of the study."
            )
        Cohort.objects.filter(study=study).delete()
        cohort = Cohort.objects.create(
            study=study, seed=seed, hash=content_hash(contents), balance=balance_of(schema, pool, chosen)
        )
        for member in members:
            member.cohort = cohort
        CohortMember.objects.bulk_create(members, batch_size=200)
    return cohort


def freeze_cohort(study: Study, seen_hash: str | None = None) -> Cohort:
    """`seen_hash` is that of the draw which the user looked at."""
    with locked(study):
        cohort = Cohort.objects.filter(study=study).first()
        if cohort is None:
            raise InputError("There is no cohort to freeze. Draw one first.")
        if seen_hash not in (None, cohort.hash):
            raise InputError(
                "The cohort was drawn again since you looked. Check the new one, then freeze it."
            )
        if cohort.frozen_at is None:
            cohort.frozen_at = timezone.now()
            cohort.save(update_fields=["frozen_at"])
    return cohort
