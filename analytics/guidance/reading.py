"""Choosing the disagreements that the proposer reads."""

import math
from collections import defaultdict

import numpy as np
from django.db.models import Q

from analytics.guidance.judging import fresh_verdicts
from analytics.guidance.models import Proposal
from analytics.guidance.stored import Disagreement
from analytics.guidance.weak_items import agreed_answers, disagreements
from analytics.panels import StudyPanel
from annotate.effective_ratings import effective_adjudications
from annotate.models import Adjudication, Assignment, Rating
from runs.endpoints import served_model
from runs.estimates import CHARACTERS_PER_TOKEN
from runs.models import Endpoint
from studies.accounts.rater_names import ANONYMOUS
from studies.models import Role, Study
from studies.rubrics.codes import NOT_APPLICABLE
from studies.rubrics.rubric import Cell
from studies.transcripts.blinding import blind_view

CANDIDATES = 3
MOST_TRANSCRIPTS = 10
MOST_CHARACTERS = 80_000
MOST_NOTE = 2000
MOST_PER_TURN_ANSWERS = 20


def awaiting_an_admin(study: Study) -> set[int]:
    """Guidance would tell an admin how others answered a transcript that they have yet to rate."""
    admins = study.memberships.filter(role=Role.ADMIN).values("user")
    unfinished = study.assignments.filter(
        Q(rater__in=admins) | Q(rater__is_superuser=True),
        state__in=[Assignment.State.OPEN, Assignment.State.TOP_UP],
    )
    return set(unfinished.values_list("transcript", flat=True))


def ratings_with_notes(loaded: StudyPanel) -> list[Rating]:
    noted = Rating.objects.filter(pk__in=[rating.id for rating in loaded.ratings]).exclude(note="")
    return list(noted.select_related("assignment").order_by("pk"))


def adjudications_with_reasons(study: Study, ids: list[int]) -> list[Adjudication]:
    standing = [each.pk for pk, each in effective_adjudications(study).items() if pk in ids]
    reasoned = Adjudication.objects.filter(pk__in=standing).exclude(reason="")
    return list(reasoned.exclude(adjudicator__username__startswith=ANONYMOUS))


def room_for_transcripts(endpoint: Endpoint, model: str) -> int:
    """In characters. Half of a known context is left for the rubric, the notes and the reply."""
    context = served_model(endpoint, model).context_tokens
    return min(MOST_CHARACTERS, context * CHARACTERS_PER_TOKEN // 2) if context else MOST_CHARACTERS


def readings_for(proposal: Proposal, loaded: StudyPanel, readable: set[int]) -> list[list[Disagreement]]:
    """One for each candidate. Each starts further down the list, so that the candidates differ."""
    found = _disagreements(proposal, loaded, readable)
    if not found:
        return []
    transcripts = proposal.study.transcripts.select_related("configuration").in_bulk(
        [each.transcript for each in found]
    )
    sizes = {pk: sum(len(turn.text) for turn in blind_view(each)) for pk, each in transcripts.items()}
    readings = []
    for start in sorted(
        {at * min(len(found), 2 * MOST_TRANSCRIPTS) // CANDIDATES for at in range(CANDIDATES)}
    ):
        room, reading = room_for_transcripts(proposal.endpoint, proposal.model), list[Disagreement]()
        for each in found[start:] + found[:start]:
            if len(reading) < MOST_TRANSCRIPTS and sizes[each.transcript] <= room:
                reading.append(each)
                room -= sizes[each.transcript]
        readings.append(reading or [min(found, key=lambda each: sizes[each.transcript])])
    return readings


def _disagreements(proposal: Proposal, loaded: StudyPanel, readable: set[int]) -> list[Disagreement]:
    """Those with a clinician's words come first, and then those with the most to learn from."""
    panel, ids, cells = loaded.panel, loaded.transcript_ids, loaded.panel.rubric.cells
    wrong = disagreements(panel) & [cell.item.key in proposal.items for cell in cells]
    agreed, verdicts = agreed_answers(panel), fresh_verdicts(proposal.version, ids, proposal.created_at)
    notes, reasons = defaultdict(list), {}
    if proposal.send_notes:
        for rating in ratings_with_notes(loaded):
            notes[rating.assignment.transcript_id].append(rating.pk)
        reasons = {each.transcript_id: each.pk for each in adjudications_with_reasons(proposal.study, ids)}
    found = []
    for row, pk in enumerate(ids):
        if pk in readable and (differing := _thinned([cells[at] for at in np.flatnonzero(wrong[row])])):
            given = {
                cell.key: [
                    cell.answer_key(code)
                    for code in sorted(panel.clinicians[row, :, cell.index])
                    if code >= NOT_APPLICABLE
                ]
                for cell in differing
            }
            found.append(
                Disagreement(
                    transcript=pk,
                    verdict=verdicts[pk].pk,
                    answers=given,
                    agreed={cell.key: cell.answer_key(agreed[row, cell.index]) for cell in differing},
                    ratings=notes[pk],
                    adjudication=reasons.get(pk),
                )
            )
    return sorted(found, key=lambda each: (not (each.ratings or each.adjudication), -len(each.agreed)))


def _thinned(cells: list[Cell]) -> list[Cell]:
    """A long conversation may have hundreds, each with a reason, so those on turns are taken at even steps."""
    on_turns = [cell for cell in cells if cell.turn]
    step = math.ceil(len(on_turns) / MOST_PER_TURN_ANSWERS) or 1
    return [cell for cell in cells if not cell.turn] + on_turns[::step]
