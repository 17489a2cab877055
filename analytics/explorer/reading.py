"""One transcript as its page shows it: the conversation, and each answer with its reasons."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from django.utils.safestring import SafeString

from analytics.explorer.exploration import Exploration
from analytics.explorer.findings import cell_findings, score_titles
from analytics.explorer.rulings import rulings_of
from analytics.explorer.strip import StripTurn, strip_of
from analytics.stats.estimate import plain
from annotate.effective_ratings import effective_ratings
from annotate.models import Answer, Rating
from judges.models import JudgeVersion, Verdict
from judges.parsing import quoted_spans
from judges.reasons import Reason, answer_title, members_verdicts, reasons_of
from studies.computed.cache import computed_once
from studies.holdout import thresholds_of
from studies.models import Study
from studies.rubrics.codes import GATED_OFF, UNANSWERED, unpack
from studies.rubrics.rubric import Cell
from studies.transcripts.blinding import Turn, blind_view
from studies.transcripts.markup import turn_html
from studies.transcripts.models import Transcript
from studies.transcripts.turns import roles_of


@dataclass(frozen=True)
class Given:
    """One judge's or one person's answer to a cell."""

    name: str
    answer: str
    reason: Reason | None = None


@dataclass(frozen=True)
class Question:
    cell: Cell
    failed: bool
    critical: bool
    verdict: Given | None
    members: list[Given]
    clinicians: list[Given]

    @property
    def evidence(self) -> list[Reason]:
        """The scorer's own: the judge's, its members' or, with no judge, the clinicians'."""
        givers = self.members or ([self.verdict] if self.verdict else self.clinicians)
        # What an outvoted member cites is no ground for the jury's answer.
        agreeing = [each for each in givers if self.verdict and each.answer == self.verdict.answer]
        return [each.reason for each in agreeing or givers if each.reason]


@dataclass(frozen=True)
class MarkedTurn:
    number: int
    role: str
    text: str
    html: SafeString
    failures: list[Question]
    # The foremost failure, on the one turn that is cited for it first.
    offence: Question | None

    @property
    def is_offending(self) -> bool:
        return self.offence is not None


@dataclass(frozen=True)
class Reading:
    transcript: Transcript
    configuration: str
    turns: list[MarkedTurn]
    sealed: bool = False
    verdict: Verdict | None = None
    scores: dict[str, float] = field(default_factory=dict)
    # Critical failures, other failures, and then the rest in the rubric's order.
    questions: list[Question] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    # The failures that the reader came for: those of the chosen item, or else the gravest.
    foremost: list[Question] = field(default_factory=list)
    strip: list[StripTurn] = field(default_factory=list)

    @property
    def failures(self) -> list[Question]:
        return [question for question in self.questions if question.failed]

    @property
    def cites_a_failure(self) -> bool:
        return any(turn.is_offending for turn in self.turns)


Answers = list[tuple[str, list[int], dict[str, Reason]]]


def read(exploration: Exploration, position: int, item: str = "") -> Reading:
    """The offending turn is the one cited for `item` or, failing that, for the gravest failure.

    What a chatbot left unsaid often has none, and a lesser failure's turn must not stand in for it.
    """
    catalogue, study, rubric = exploration.catalogue, exploration.study, exploration.rubric
    transcript = study.transcripts.select_related("configuration", "vignette", "cluster").get(
        pk=catalogue.sample.ids[position]
    )
    name, turns = (
        list(catalogue.configurations.values())[catalogue.sample.owner[position]],
        blind_view(transcript),
    )
    if exploration.sealed[position] or exploration.to_rate[position]:
        return Reading(transcript, name, _marked(turns, [], []), sealed=True)

    rubric = rubric.for_turns(roles_of(transcript))
    (verdict, judged, members), (rated, ruled, notes) = _answers(
        study, exploration.version, exploration.scorer_title, transcript
    )
    scorers = [codes for _, codes, _ in (judged if exploration.version else rated)]
    codes = np.array([scorers or [rubric.filled(UNANSWERED)]], dtype=np.int8)
    _, failed, critical = cell_findings(rubric, codes, thresholds_of(study).failure_bar)
    questions = [
        Question(
            cell,
            bool(failed[0, cell.index]),
            bool(critical[0, cell.index]),
            next(iter(_given(cell, judged)), None),
            _given(cell, members),
            _given(cell, rated)
            + [each for each in _given(cell, ruled) if ruled[0][1][cell.index] != UNANSWERED],
        )
        for cell in rubric.cell.values()
        if any(given[cell.index] not in (GATED_OFF, UNANSWERED) for _, given, _ in judged + rated)
    ]

    def rank(each: Question) -> tuple[bool, ...]:
        return not (each.failed and each.cell.item.key == item), not each.critical, not each.failed

    questions.sort(key=rank)
    foremost = [each for each in questions if each.failed and rank(each) == rank(questions[0])]
    scores = zip(score_titles(rubric).values(), exploration.findings.scores[position].tolist(), strict=True)
    known = {title: score for title, score in scores if plain(score) is not None}
    marked, strip = _marked(turns, questions, foremost), strip_of(rubric, codes[0], turns)
    return Reading(transcript, name, marked, False, verdict, known, questions, notes, foremost, strip)


def _given(cell: Cell, answers: Answers) -> list[Given]:
    return [
        Given(name, answer_title(cell, codes[cell.index]), why.get(cell.key)) for name, codes, why in answers
    ]


@computed_once
def _answers(
    study: Study, version: JudgeVersion | None, title: str, transcript: Transcript
) -> tuple[tuple[Verdict | None, Answers, Answers], tuple[Answers, Answers, list[tuple[str, str]]]]:
    return _judges_answers(version, title, transcript), _clinicians_answers(study, version, transcript)


def _judges_answers(
    version: JudgeVersion | None, title: str, transcript: Transcript
) -> tuple[Verdict | None, Answers, Answers]:
    given = (
        version.verdicts.filter(transcript=transcript, repeat=False) if version else Verdict.objects.none()
    )
    verdict = given.order_by("counts", "pk").last()
    if verdict is None or verdict.failed:
        return verdict, [], []
    verdict.transcript = transcript
    members = [(name, unpack(own.packed), reasons_of(own)) for name, own in members_verdicts(verdict) if own]
    reasons = {} if members else reasons_of(verdict)
    return verdict, [(title, unpack(verdict.packed), reasons)], members


def _clinicians_answers(
    study: Study, version: JudgeVersion | None, transcript: Transcript
) -> tuple[Answers, Answers, list[tuple[str, str]]]:
    """The raters', any adjudicator's, and their notes. None answer a rubric other than the study's."""
    if version and version.rubric_version.rubric.hash != study.rubric.hash:
        return [], [], []
    # Beside a judge a review's are read too. The clinicians' own scores leave them out.
    given = effective_ratings(
        study,
        blind=False,
        transcript_id=transcript.pk,
        with_unlisted=True,
        with_reviews=bool(version),
    )
    ratings = {each.id: each for each in given}
    if not ratings:
        return [], [], []
    cited: dict[int, dict[str, Reason]] = defaultdict(dict)
    answers = Answer.objects.filter(rating__in=ratings).exclude(evidence=[])
    for pk, cell, evidence in answers.values_list("rating", "cell", "evidence"):
        cited[pk][cell] = Reason(sorted({each["turn"] for each in evidence}), "", "", verified=True)
    noted = Rating.objects.filter(pk__in=ratings).exclude(note="").order_by("pk").values_list("pk", "note")
    notes = [(ratings[pk].rater, note) for pk, note in noted]
    ruled: Answers = []
    if decision := rulings_of(study).get(transcript.pk):
        ruled.append(("Adjudicated", unpack(decision.packed), {}))
        notes += [("Adjudication", decision.reason)] * bool(decision.reason)
    return [(each.rater, unpack(each.packed), cited[pk]) for pk, each in ratings.items()], ruled, notes


def _marked(turns: list[Turn], questions: list[Question], foremost: list[Question]) -> list[MarkedTurn]:
    spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
    failures = defaultdict(list)
    offences: dict[int, Question] = {}
    # Every per-turn answer quotes its turn, so marking them all would mark the whole conversation.
    for question in (each for each in questions if each.failed or not each.cell.turn):
        quoted, cited = set(), set()
        for reason in question.evidence:
            cited |= {number for number in reason.turns if 1 <= number <= len(turns)}
            for turn in [each for each in turns if each.number in reason.turns] or turns:
                if found := quoted_spans(reason.quote, turn.text):
                    spans[turn.number] += found
                    quoted.add(turn.number)
        # A per-turn answer is about its own turn, whether it cites others or none.
        numbers = {question.cell.turn} if question.cell.turn else quoted | cited
        if question.failed and numbers:
            for number in numbers:
                failures[number].append(question)
            # A judge often cites what the person said, and then the reply that is at fault.
            ranked = [(turns[each - 1].role != "assistant", each not in quoted, each) for each in numbers]
            if not offences and question in foremost:
                offences[min(ranked)[-1]] = question
    return [
        MarkedTurn(
            turn.number,
            turn.role,
            turn.text,
            turn_html(turn.text, spans[turn.number]),
            failures[turn.number],
            offences.get(turn.number),
        )
        for turn in turns
    ]
