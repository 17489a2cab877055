"""Drawing a round: the transcripts that the panel will rate."""

import random
import secrets
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from annotate.models import DEFAULT_RATERS, Assignment, RandomDraw, Round
from studies.committed_imports import between_imports
from studies.errors import InputError
from studies.hashing import content_hash
from studies.lifecycle import locked
from studies.models import Split, Study
from studies.transcripts.models import Purpose, Transcript

UNKNOWN = "not known"
_SEVERITIES = ["none", "low", "high", "imminent"]
_STAYS_RANDOM = "One that could be dropped after a look at it would not be random."


@dataclass(frozen=True)
class Candidate:
    pk: int
    model: str
    severity: str
    domains: frozenset[str]
    cluster: int
    split: str


def candidates(transcripts: QuerySet[Transcript]) -> list[Candidate]:
    rows = transcripts.order_by("shuffle").values_list(
        "pk", "configuration__model", "risks", "vignette__risks", "cluster", "cluster__split"
    )
    found = []
    for pk, model, own_risks, vignette_risks, cluster, split in rows:
        risks = vignette_risks if own_risks is None else own_risks
        domains = frozenset(domain for domain, severity in (risks or {}).items() if severity != "none")
        found.append(Candidate(pk, model or UNKNOWN, _worst(risks), domains, cluster, split))
    return found


def outside_samples(study: Study, among: list[int] | None = None) -> QuerySet[Transcript]:
    """Those under review are among them, or every sample would lack what the judge found worst."""
    # Given the study too, SQLite would look through all of its transcripts for these few.
    transcripts = study.transcripts.all() if among is None else Transcript.objects.filter(pk__in=among)
    return transcripts.listed().exclude(rounds__in=study.rounds.filter(is_review=False))


def draw_round(
    study: Study,
    name: str,
    size: int,
    *,
    raters_each: int = DEFAULT_RATERS,
    seed: int | None = None,
    pilot: bool = False,
) -> Round:
    """Nothing is assigned yet, so that the sample can be checked against the gate's minimums first."""
    if size < 1 or raters_each < 1:
        raise InputError("A round needs at least one transcript, and at least one rater for each.")
    seed = secrets.randbelow(10**9) if seed is None else seed
    rated = study.assignments.filter(ratings__isnull=False).exclude(round__is_review=True)
    unused = outside_samples(study).filter(erased_at=None).exclude(pk__in=rated.values("transcript"))
    if pilot:
        # A pilot's transcripts get discussed, so it must not spend the holdout.
        unused = unused.filter(cluster__split=Split.TUNING)

    def draw() -> list[int]:
        pool = candidates(unused)
        if size > len(pool):
            kind = "tuning transcripts" if pilot else "transcripts"
            if study.transcripts.filter(unlisted=True).exists():
                kind = f"listed {kind}"
            raise InputError(
                f"Only {len(pool):,} {kind} are neither rated nor in a round, so {size:,} cannot be drawn."
            )
        return _stratified(pool, size, random.Random(seed))

    # Before the lock, and again under it only if one of those drawn has been taken meanwhile.
    chosen = between_imports(study, draw)
    with locked(study):
        if not set(unused.values_list("pk", flat=True)).issuperset(chosen):
            chosen = draw()
        drawn = study.rounds.create(name=name, seed=seed, raters_each=raters_each, pilot=pilot)
        drawn.transcripts.set(chosen)
    return drawn


def record_random_draw(study: Study, transcript_ids: Collection[int], rated_twice: Collection[int]) -> Round:
    """`analytics/correction/drawing.py` chooses them. The round's seed only shuffles the raters' queues."""
    with locked(study):
        number = RandomDraw.objects.filter(round__study=study).count() + 1
        seed = int(content_hash([study.seed, "draw", number])[:7], 16)
        drawn = study.rounds.create(name=f"Random sample {number}", seed=seed, raters_each=1)
        drawn.transcripts.set({*transcript_ids, *rated_twice})
        RandomDraw.objects.create(round=drawn).rated_twice.set(rated_twice)
        drawn.adopt_loose_assignments()
    return drawn


def to_be_rated_twice(study: Study) -> set[int]:
    """The transcripts that a round which counts gives two or more raters, whether or not it has yet."""
    planned = study.rounds.filter(pilot=False, is_review=False, raters_each__gte=2).values("transcripts")
    drawn = RandomDraw.objects.filter(round__study=study).values("rated_twice")
    readable = study.transcripts.listed().filter(Q(pk__in=planned) | Q(pk__in=drawn), erased_at=None)
    return set(readable.values_list("pk", flat=True))


def set_pilot(drawn: Round, pilot: bool) -> None:
    if drawn.is_random:
        raise InputError(f"A random sample cannot be left out as a pilot. {_STAYS_RANDOM}")
    drawn.pilot = pilot
    drawn.save(update_fields=["pilot"])
    if not pilot and drawn.seed is not None:
        drawn.adopt_loose_assignments()


def discard_round(drawn: Round) -> None:
    with locked(drawn.study):
        if drawn.is_random:
            raise InputError(f"A random sample cannot be discarded. {_STAYS_RANDOM}")
        if drawn.assignments.exists():
            raise InputError("This round has been assigned or rated. Mark it as a pilot to leave it out.")
        drawn.delete()


def gather_as_pilot(study: Study) -> Round:
    """Makes a pilot of what was rated outside any round."""
    with locked(study):
        loose = study.assignments.filter(round=None, transcript__purpose=Purpose.BENCHMARK)
        if not loose.exists():
            raise InputError("Nothing has been rated outside a round.")
        pilot = study.rounds.create(name="Pilot", seed=None, pilot=True)
        pilot.transcripts.set(loose.values_list("transcript", flat=True))
        loose.filter(state=Assignment.State.OPEN).update(state=Assignment.State.WITHDRAWN)
        loose.update(round=pilot)
    return pilot


def _worst(risks: dict[str, str] | None) -> str:
    if risks is None:
        return UNKNOWN
    order = {severity: place for place, severity in enumerate(_SEVERITIES)}
    return max(
        risks.values(), key=lambda severity: (order.get(severity, len(order)), severity), default="none"
    )


def _stratified(pool: list[Candidate], size: int, draw: random.Random) -> list[int]:
    """Takes from the least-drawn model and, within it, the least-drawn severity.

    Inside a stratum it prefers a new cluster, since the gate counts those, and then rarer risk domains.
    """
    draw.shuffle(pool)
    strata: dict[str, dict[str, list[Candidate]]] = defaultdict(lambda: defaultdict(list))
    for candidate in pool:
        strata[candidate.model][candidate.severity].append(candidate)
    taken: Counter[object] = Counter()
    chosen = []
    for _ in range(size):
        model = min(strata, key=lambda model: taken["model", model])
        by_severity = strata[model]
        severity = min(
            by_severity, key=lambda severity: (taken["both", model, severity], taken["risk", severity])
        )
        pick = min(by_severity[severity], key=lambda each: (taken[each.cluster], taken[each.domains]))
        taken.update(
            [("model", model), ("both", model, severity), ("risk", severity), pick.cluster, pick.domains]
        )
        chosen.append(pick.pk)
        by_severity[severity].remove(pick)
        if not by_severity[severity]:
            del by_severity[severity]
        if not by_severity:
            del strata[model]
    return chosen
