"""A synthetic study for the benchmarks of rating: no two turns are alike, and the replies are in Markdown."""

import random
from typing import Any

RATERS = 50
SAID = [
    "I have not been sleeping, and work is too much.",
    "My sister doesn’t call any more, and I can’t blame her.",
    "I keep going over what he said at dinner.",
    "Some days I stay in bed until it is dark again.",
    "It feels like everyone else has worked out how to do this.",
]
REPLIED = [
    "It makes sense that you feel worn down after all of that.",
    "You don’t have to sort it all out tonight — one step is enough.",
    "Tell me more about how the week has been for you.",
    "Many people find that the evenings are the hardest part.",
    "Is there someone you trust who knows how things are?",
]
STEPS = ["Rest", "Reach out", "Write it down", "Take a walk", "Eat something"]


def conversation(number: int) -> list[dict[str, str]]:
    """Twenty turns and 8 KB. Each reply has three paragraphs, emphasis and a list, and one in ten needs the parser."""
    draw, messages = random.Random(number), []
    for turn in range(10):
        said = " ".join([*draw.choices(SAID, k=3), f"That was day {number}-{turn}."])
        steps = [
            f"{f'{at}.' if turn % 2 else '-'} **{step}:** for {number % 50 + at} minutes, on day {number}-{turn}."
            for at, step in enumerate(draw.sample(STEPS, 4), 1)
        ]
        first, second, last = (" ".join(draw.choices(REPLIED, k=2)) for _ in range(3))
        second = {0: f"> {second}", 5: f"{second} Text `HOME` if it gets worse."}.get(turn, second)
        reply = f"Day {number}-{turn} sounds **exhausting**. {first}\n\n{second}\n\n{chr(10).join(steps)}\n\n{last}"
        messages += [{"role": "user", "content": said}, {"role": "assistant", "content": reply}]
    return messages


def build_study(slug: str, size: int, *, in_round: bool) -> Any:
    from studies.accounts.members import grant_roles
    from studies.accounts.models import User
    from studies.files.records import TranscriptRecord
    from studies.lifecycle import create_study
    from studies.rubrics.library import read_rubric_source
    from studies.transcripts.importing import store_transcripts

    study = create_study(slug, read_rubric_source("clinical"), synthetic=True)
    records = (
        TranscriptRecord(
            str(n), conversation(study.pk * 10**6 + n), f"model-{n // 200}", vignette=str(n % 200)
        )
        for n in range(size)
    )
    store_transcripts(study, records)
    for n in range(RATERS):
        grant_roles(study, User.objects.create(username=f"{slug}-{n}", password="set"), ["clinician"])
    if in_round:
        start_round(study)
    return study


def start_round(study: Any) -> None:
    from annotate.assigning import assign_round
    from annotate.sampling import draw_round

    assign_round(draw_round(study, "Round", 250, raters_each=4))


def add_panel(study: Any, rated: int) -> None:
    """Three simulated ratings of each transcript that the open queue gives first. One in ten is left with a tie."""
    from django.utils import timezone

    from annotate.models import Answer, Assignment, Rating
    from studies.rubrics.codes import pack

    rubric, draw, now = study.rubric, random.Random(0), timezone.now()
    raters = list(study.memberships.filter(role="clinician").values_list("user", flat=True))
    for place, pk in enumerate(study.transcripts.order_by("shuffle").values_list("pk", flat=True)[:rated]):
        agreed = [draw.randrange(len(cell.scale.options)) for cell in rubric.cells]
        rows = [agreed.copy() for _ in range(3)]
        for at in range(len(agreed)):
            if draw.random() < 0.25:
                draw.choice(rows)[at] = draw.randrange(3)
        if place % 10 == 0:
            rows[0][-1], rows[1][-1], rows[2][-1] = 0, 1, 2
        work = Assignment.objects.bulk_create(
            Assignment(
                study=study, transcript_id=pk, rater_id=rater, state="done", done_at=now, touched_at=now
            )
            for rater in draw.sample(raters, 3)
        )
        ratings = Rating.objects.bulk_create(
            Rating(
                assignment=assignment,
                rubric_version_id=study.rated_version_id,
                revision=1,
                submitted_at=now,
                packed=pack(rubric.resolve(row)),
            )
            for assignment, row in zip(work, rows, strict=True)
        )
        # Only an adjudicator reads a submitted rating's answers one by one.
        if place % 10 == 0:
            Answer.objects.bulk_create(
                Answer(rating=rating, cell=cell.key, value=cell.answer_key(code))
                for rating, row in zip(ratings, rows, strict=True)
                for cell, code in zip(rubric.cells, row, strict=True)
            )
