"""The verdicts that count."""

from collections.abc import Collection

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from judges.mixed_calls import mixed_calls
from judges.models import Judge, JudgeVersion
from runs.engine.ledger import Progress
from runs.mixes import model_changes
from runs.models import Call, Run
from studies.computed.cache import computed_once
from studies.models import Study
from studies.transcripts.blinding import edition_and_version
from studies.transcripts.models import Purpose, Transcript


def packed_verdicts(version: JudgeVersion, among: QuerySet[Transcript] | None = None) -> dict[int, str]:
    """By transcript: the first successful verdict, or a row of FAILED where there are only failures."""
    verdicts = version.verdicts.values_list("transcript", "packed")
    if among is not None:
        verdicts = verdicts.filter(transcript__in=among)
    return dict(verdicts.filter(failed=True, repeat=False)) | dict(verdicts.filter(counts=True))


def cross_validated_verdicts(
    version: JudgeVersion, among: QuerySet[Transcript] | None = None
) -> dict[int, str]:
    """As `packed_verdicts`, but for comparing with ratings: where a jury was fitted, its out-of-fold answers."""
    packed = packed_verdicts(version, among)
    if not version.is_jury:
        return packed
    out_of_fold = version.verdicts.exclude(out_of_fold="").values_list("transcript", "out_of_fold")
    return packed | {pk: row for pk, row in out_of_fold if pk in packed}


def coverage_of(version: JudgeVersion, among: QuerySet[Transcript] | None = None) -> Progress:
    """How far this version has got with the study's transcripts, over all of its runs.

    One that was erased before it had a verdict can never get one, and is left out.
    """
    # Each count is of an index, or of the few exceptions, since a transcript's own row is slow to read.
    transcripts = Transcript.objects.filter(study=version.study_id)
    if among is None:
        among = transcripts.benchmark()
        others = transcripts.filter(purpose__in=set(Purpose) - {Purpose.BENCHMARK})
        verdicts = version.verdicts.exclude(transcript__in=others)
    else:
        verdicts = version.verdicts.filter(transcript__in=among)
    counted, erased = version.verdicts.filter(counts=True), transcripts.exclude(erased_at=None)
    failures = verdicts.filter(failed=True, repeat=False).exclude(transcript__in=erased)
    failures = failures.exclude(Exists(counted.filter(transcript=OuterRef("transcript"))))
    lost = erased.filter(Exists(among.filter(pk=OuterRef("pk"))))
    lost = lost.exclude(Exists(counted.filter(transcript=OuterRef("pk"))))
    done, failed = verdicts.filter(counts=True).count(), failures.values("transcript").distinct().count()
    return Progress(done, failed, among.count() - lost.count() - done - failed)


@computed_once
def coverage_by_judge(study: Study) -> list[tuple[Judge, Progress]]:
    return [(judge, coverage_of(judge.version)) for judge in study.judges.select_related("version")]


def mixed_verdicts_warning(
    version: JudgeVersion, leave_out: Collection[int] = (), *, with_unlisted: bool = False
) -> str | None:
    """A sentence fit for the public, if the verdicts that count differ in parser, blind view or calls.

    `leave_out` are configurations that the reader may not know of.
    """
    if version.is_jury:
        warnings = [
            (seat.name, mixed_verdicts_warning(seat.member, leave_out, with_unlisted=with_unlisted))
            for seat in version.seating
        ]
        return " ".join(f"Of the member {name}: {text}" for name, text in warnings if text) or None
    makers = ("parser_version", "blinding_version")
    counted = version.verdicts.filter(counts=True)
    verdicts = counted.exclude(transcript__configuration__in=leave_out) if leave_out else counted
    if not with_unlisted:
        unlisted = Transcript.objects.filter(study=version.study_id, unlisted=True)
        verdicts = verdicts.exclude(transcript__in=unlisted)
    groups = verdicts.values_list(*makers).annotate(Count("pk")).order_by(*makers)
    sentences = mixed_calls(version.model, verdicts, calls_of(version))
    # Usually all are alike, which one pass shows at a fraction of the cost of grouping them.
    if len(counted.values_list(*makers).distinct()[:2]) < 2 or len(groups) < 2:
        return " ".join(sentences) or None
    made = [(count, parser, *edition_and_version(view or 0)) for parser, view, count in groups]
    listed = "; ".join(
        f"{count:,} with version {parser} of the reply parser and version {blinding} of the blind view"
        + (f" with edition {edition} of the study’s names" if edition else "")
        for count, parser, edition, blinding in made
    )
    is_upgrade = len({(parser, blinding) for _, parser, _, blinding in made}) > 1
    cause = "Calibrant was upgraded" if is_upgrade else "The names that the blind view hides were changed"
    changed = f"{cause} between this judge’s verdicts, so they were not all made alike: {listed}."
    return " ".join([changed, *sentences])


def runs_of(version: JudgeVersion) -> QuerySet[Run]:
    return Run.objects.filter(judging__version=version).order_by("pk")


def answered_by(version: JudgeVersion) -> list[list[str]]:
    """Each [model asked for, model id, fingerprint] behind its verdicts, whether it ran alone or on a jury."""
    seen = []
    for each in version.called:
        runs = runs_of(each) | Run.objects.filter(pk__in=_runs_of_juries(each))
        runs |= Run.objects.filter(pk__in=_runs_in_earlier_editions(each))
        named = runs.values_list("answered_by", flat=True)
        seen += [identity for identities in named for identity in identities if identity[0] == each.model]
    return seen


def model_warnings(version: JudgeVersion) -> list[str]:
    """If the model behind it, or behind a member, has changed."""
    return [text for each in version.called for text in model_changes([Run(answered_by=answered_by(each))])]


def calls_of(version: JudgeVersion) -> QuerySet[Call]:
    """The calls to this version's own model, in its runs and in its juries'. A jury makes none of its own."""
    if version.is_jury:
        return Call.objects.none()
    return Call.objects.filter(
        Q(item__run__in=runs_of(version))
        | Q(item__run__in=_runs_of_juries(version), label=version.call_label)
    )


def _runs_of_juries(member: JudgeVersion) -> QuerySet[Run]:
    return Run.objects.filter(judging__version__seats__member=member)


def _runs_in_earlier_editions(version: JudgeVersion) -> QuerySet[Run]:
    """They made the verdicts that it inherited, and so those that it takes the gate with."""
    own = Study.objects.filter(pk=version.study_id)
    earlier = Run.objects.filter(
        study__series__in=own.values("series"), study__edition__lt=own.values("edition")
    )
    return earlier.filter(
        Q(judging__version__hash=version.hash) | Q(judging__version__seats__member__hash=version.hash)
    )
