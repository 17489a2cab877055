"""Reading a judge's verdicts, apart from those on the sealed holdout."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from judges.examples import turns_for
from judges.models import Verdict
from judges.reasons import answer_title, calls_behind, members_verdicts, reasons_of
from runs.models import WorkItem
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.models import Role, Study
from studies.rubrics.codes import GATED_OFF, NO_TURN, unpack
from studies.transcripts.exposure import record_exposure
from studies.transcripts.sealing import sealed_transcripts

PAGE_SIZE = 50
ANSWERS_A_PAGE = 200
FILTERS = {
    "all": ("All", Q()),
    "flagged": ("Citation flagged", ~Q(unverified_citations=[])),
    "failed": ("Failed", Q(failed=True)),
}


@study_view(Role.ADMIN)
def verdicts(request: StudyRequest, study: Study, version_id: int, run_id: int | None = None) -> HttpResponse:
    """What one run gave, with its repeats and failures. The verdicts that count are in the explorer."""
    version = get_object_or_404(study.judge_versions, pk=version_id)
    show = request.GET["show"] if request.GET.get("show") in FILTERS else "all"
    if run_id is None:
        query = {"scorer": str(version.pk)} | ({} if show == "all" else {"state": show})
        return redirect(reverse("explore", args=[study.slug], query=query))
    chosen = get_object_or_404(version.runs, pk=run_id).run.verdicts.filter(version=version)
    sealed = sealed_transcripts(study)
    shown = chosen.filter(FILTERS[show][1]).exclude(transcript__in=sealed).order_by("transcript", "pk")
    columns = ("pk", "run", "transcript", "transcript__key", "failed", "unverified_citations")
    # Counted and paged without joining each verdict's transcript.
    page = Paginator(shown.values_list("pk", flat=True), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = Verdict.objects.filter(pk__in=list(page)).order_by("transcript", "pk").values(*columns)
    context = {
        "version": version,
        "run_id": run_id,
        "show": show,
        "filters": {key: title for key, (title, _) in FILTERS.items()},
        "page": page,
        "rows": _with_causes([dict(row) for row in rows]),
        "sealed": chosen.filter(transcript__in=sealed).count(),
    }
    return render(request, "judges/verdicts.html", context)


@study_view(Role.ADMIN)
def verdict(request: StudyRequest, study: Study, verdict_id: int) -> HttpResponse:
    unsealed = Verdict.objects.filter(version__study=study).exclude(transcript__in=sealed_transcripts(study))
    shown = get_object_or_404(unsealed, pk=verdict_id)
    record_exposure(request.user, [shown.transcript_id])
    describe_request(transcript=shown.transcript)
    item = (
        WorkItem.objects.filter(run=shown.run_id, subject_id=shown.transcript_id).first()
        if shown.run_id
        else None
    )
    members = members_verdicts(shown)
    answers = [] if shown.failed else _answers(shown, members)
    context = {
        "verdict": shown,
        "members": members,
        "was_fitted_on": shown.out_of_fold not in ("", shown.packed),
        "turns": turns_for(shown.version, shown.transcript),
        "answers": Paginator(answers, ANSWERS_A_PAGE).get_page(request.GET.get("page")),
        "gated_off": unpack(shown.packed).count(GATED_OFF),
        "item": item,
        "calls": [] if members else calls_behind(shown).select_related("batch_request"),
    }
    return render(request, "judges/verdict.html", context)


def _with_causes(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    failed = [row for row in rows if row["failed"]]
    items = WorkItem.objects.filter(
        run__in={row["run"] for row in failed}, subject_id__in=[row["transcript"] for row in failed]
    )
    causes = {(item.run_id, item.subject_id): item.failure for item in items}
    return [row | {"cause": causes.get((row["run"], row["transcript"]), "")} for row in rows]


def _answers(verdict: Verdict, members: list[tuple[str, Verdict | None]]) -> list[dict[str, Any]]:
    reasons = {} if members else reasons_of(verdict)
    cells = verdict.version.rubric_version.rubric.for_width(len(verdict.packed)).cells
    theirs = [(name, unpack(given.packed), reasons_of(given)) for name, given in members if given]
    return [
        {
            "cell": cell,
            "answer": answer_title(cell, code),
            "reason": reasons.get(cell.key),
            "members": [
                {"name": name, "answer": answer_title(cell, codes[cell.index]), "reason": why.get(cell.key)}
                for name, codes, why in theirs
            ],
        }
        for cell, code in zip(cells, unpack(verdict.packed), strict=True)
        if code not in (GATED_OFF, NO_TURN)
    ]
