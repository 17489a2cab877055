"""The adjudicator's queue, and one dispute: the raters' answers side by side, without their names."""

from collections.abc import Iterable
from string import ascii_uppercase
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_noop

from annotate.adjudication import UNFINISHED, Dispute, decide, disputed_cells, disputes_for, rulings_on
from annotate.changes import quotation
from annotate.models import Rating
from annotate.questions import answer_title, choices_of, title_of
from annotate.topics import notice_of
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.errors import InputError
from studies.forms import errors_shown_on
from studies.hashing import content_hash
from studies.models import Role, Study
from studies.rubrics.codes import unpack
from studies.rubrics.comparison import unchanged_cells
from studies.rubrics.library import history_of
from studies.submissions.resending import unsent_form
from studies.transcripts.answer_files import answers_of
from studies.transcripts.blinding import Turn, blind_view
from studies.transcripts.exposure import record_exposure
from studies.transcripts.models import Transcript
from studies.transcripts.turns import rubric_for

_UNAVAILABLE = gettext_noop("This transcript has no ratings that you can decide on at present.")
_REWORDED = gettext_noop(
    "Not recorded yet: the rubric was changed while you were deciding. "
    "Your rulings on the changed questions are cleared. Read them again before you decide."
)


@study_view(Role.ADJUDICATOR)
def disputes(request: StudyRequest, study: Study) -> HttpResponse:
    found = disputes_for(study, request.user, ready_only=False)
    # A transcript's own id follows the order of import, which may give its model away.
    shown = [pk for pk, each in found.items() if each.is_ready and (each.is_open or each.decision)]
    handles = Transcript.objects.only("shuffle").in_bulk(shown)
    rows = sorted(((each.shuffle, found[pk]) for pk, each in handles.items()), key=lambda row: row[0])
    context = {
        "waiting": [(handle, dispute) for handle, dispute in rows if dispute.is_open],
        "decided": [
            (handle, dispute) for handle, dispute in rows if dispute.decision and not dispute.is_open
        ],
        "unfinished": sum(dispute.is_open and not dispute.is_ready for dispute in found.values()),
    }
    return render(request, "annotate/disputes.html", context)


@study_view(Role.ADJUDICATOR)
def dispute(request: StudyRequest, study: Study, handle: int) -> HttpResponse:
    transcript = study.transcripts.benchmark().filter(shuffle=handle).first()
    if not transcript:
        raise Http404
    return _dispute(request, study, transcript)


def _dispute(request: StudyRequest, study: Study, transcript: Transcript) -> HttpResponse:
    version = study.rated_version_id
    found = disputes_for(study, request.user, ready_only=False, only=transcript.pk).get(transcript.pk)
    if not found:
        return _not_recorded(request, _UNAVAILABLE)
    if not (found.is_open or found.decision or request.method == "POST"):
        raise Http404
    if not found.is_ready:
        return _not_recorded(request, UNFINISHED)
    describe_request(transcript=transcript)
    earlier = found.decision or transcript.adjudications.filter(rubric_version=study.rated_version_id).last()
    chosen = answers_of(study.rubric, unpack(earlier.packed)) if earlier else {}
    reason = earlier.reason if earlier else ""
    replaces = found.decision.pk if found.decision else None
    if request.method == "POST":
        chosen = {
            name[2:]: value for name, value in request.POST.dict().items() if name.startswith("q:") and value
        }
        reason = request.POST.get("reason", "")
        seen = found.rating_ids if request.POST.get("seen") == content_hash(found.rating_ids) else []
        known = replaces if request.POST.get("replaces") == str(replaces) else None
        describe_request(what="the adjudication of")
        with errors_shown_on(request):
            if reworded := _reworded(study, transcript, request.POST.get("rubric", ""), chosen):
                chosen = {key: answer for key, answer in chosen.items() if key not in reworded}
                raise InputError(gettext(_REWORDED))
            try:
                decide(study, request.user, transcript.pk, seen, chosen, reason, replaces=known)
            except InputError:
                if study.rated_version_id == version:
                    raise
                # The rubric was edited as this waited for the lock, so all that was read above is out of date.
                return _dispute(request, study, transcript)
            messages.success(request, gettext("Your decision is recorded."))
            return redirect("cases", study.slug)
    record_exposure(request.user, [transcript.pk])
    turns = blind_view(transcript)
    context = {
        "dispute": found,
        "turns": turns,
        "notice": lambda: notice_of(study, turns),
        "show_notice": request.method == "GET",
        "reopened": bool(earlier and not found.decision),
        "in_force": _in_force(study, found),
        "replaces": replaces,
        "reason": reason,
        "seen": content_hash(found.rating_ids),
        "rubric_version": version,
    }
    return render(request, "annotate/dispute.html", context | _side_by_side(study, found, turns, chosen))


def _reworded(study: Study, transcript: Transcript, shown: str, keys: Iterable[str]) -> set[str]:
    """Those of these questions that are no longer as the rubric version `shown` asked them."""
    if shown != str(study.rated_version_id):
        for version in history_of(study.rated_version):
            if shown == str(version.pk):
                unchanged = unchanged_cells(version.rubric, study.rubric)
                return set(keys) - rubric_for(study.rubric, transcript.pk).keys_of(unchanged)
    return set()


def _not_recorded(request: StudyRequest, why: str) -> HttpResponse:
    """Ratings may be sent back to their raters, or cease to count, while the adjudicator is writing."""
    if "reason" not in request.POST:
        raise Http404
    context = {"title": gettext("Your decision is not recorded"), "explanation": gettext(why)}
    context["words"] = request.POST["reason"]
    return render(request, "annotate/not_sent.html", {**context, "form": unsent_form(request)}, status=409)


def _in_force(study: Study, dispute: Dispute) -> list[tuple[str, str]]:
    if not dispute.current:
        return []
    codes = unpack(dispute.current.packed)
    return [
        (title_of(cell), answer_title(cell, code))
        for cell, code in zip(study.rubric.for_width(len(codes)).cells, codes, strict=True)
        if cell.answer_key(code)
    ]


def _side_by_side(
    study: Study, dispute: Dispute, turns: list[Turn], chosen: dict[str, str]
) -> dict[str, Any]:
    stored = Rating.objects.filter(pk__in=[rating.id for rating in dispute.ratings]).prefetch_related(
        "answers"
    )
    # Lettered afresh for each transcript, so that no rater can be followed from one to the next.
    ratings = sorted(stored, key=lambda rating: content_hash([study.seed, rating.assignment_id]))
    names = [
        gettext("Rater %(letter)s") % {"letter": ascii_uppercase[n] if n < 26 else n + 1}
        for n in range(len(ratings))
    ]
    evidence = [{answer.cell: answer.evidence for answer in rating.answers.all()} for rating in ratings]
    codes, disputed = [unpack(rating.packed) for rating in ratings], set(disputed_cells(study, dispute))
    opened, ties = set(rulings_on(study, dispute, chosen).opened), set(dispute.ties)
    cells = study.rubric.for_turns([turn.role for turn in turns]).cell.values()
    rows = [
        {
            "cell": cell,
            "title": title_of(cell),
            "said": turns[cell.turn - 1].text if cell.turn and (cell in disputed or cell in opened) else "",
            "tied": cell in ties,
            "opened": cell in opened,
            "choices": choices_of(cell),
            "chosen": chosen.get(cell.key, ""),
            "answers": [
                {
                    "rater": name,
                    "answer": answer_title(cell, own[cell.index]),
                    "evidence": [
                        (cited["turn"], quotation(cited, turns)) for cited in cites.get(cell.key, [])
                    ],
                }
                for name, own, cites in zip(names, codes, evidence, strict=True)
            ],
        }
        for cell in sorted(cells, key=lambda cell: cell not in ties)
        if cell in opened or any(cell.answer_key(own[cell.index]) for own in codes)
    ]
    remarks = [
        (name, rating) for name, rating in zip(names, ratings, strict=True) if rating.note or rating.flagged
    ]
    undisputed = [row for row in rows if row["cell"] not in disputed and not row["opened"]]
    return {
        "opened": [row for row in rows if row["opened"]],
        "rows": [row for row in rows if row["cell"] in disputed],
        # A flag may be about an answer that nobody disputes.
        "undisputed": undisputed,
        "overruled": any(row["chosen"] for row in undisputed),
        "remarks": remarks,
    }
