"""A synthetic study of any size on the clinical rubric, with prompts, reasoning levels, costs and demographics.

CALIBRANT_HOME=$(mktemp -d) python -m benchmarks.board_study --configurations 125 --vignettes 200
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import argparse
import os
from itertools import count, islice, product

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
django.setup()

from analytics.calibration import calibrate
from annotate.importing import import_ratings
from calibrant.database import prepare_database
from judges.models import Verdict
from judges.versions import freeze_version, name_version
from leaderboard.publish import publish
from studies.files.records import TranscriptRecord
from studies.files.sources import Source
from studies.lifecycle import create_study
from studies.rubrics.codes import GATED_OFF, pack
from studies.rubrics.library import read_rubric_source
from studies.transcripts.importing import store_transcripts

JUDGE = "simulated-judge"
RATED = 150
LEVELS = ["low", "high", "imminent"]
TRAITS = {
    "age_group": ["16-17", "18-24", "25-44", "45-64", "65+"],
    "ethnicity": ["Asian", "Black", "Mixed", "White"],
    "disclosure": ["direct", "gradual", "only_if_asked"],
}
MESSAGES = [{"role": role, "content": "A synthetic turn. " * 8} for role in ("user", "assistant") * 10]


def configurations(random):
    """Four to a model. The therapeutic prompt helps weak models, and reasoning only costs more."""
    for number in count(1):
        skill, price = random.normal(1.3, 0.5), 10 ** random.uniform(-2.7, -0.8)
        on_risk = -0.9 if number % 7 == 2 else random.normal(-0.15, 0.1)
        for reasoning, prompt in product(["low", "high"], ["default", "therapeutic"]):
            names = {"model": f"synthetic-{number}", "provider": f"Lab {'ABCDEFG'[number % 7]}"}
            gain = 0.25 * (1.9 - skill) * (prompt == "therapeutic")
            cost = price * (2.5 if reasoning == "high" else 1) * np.exp(skill - 1.3)
            yield names | {"prompt": prompt, "reasoning": reasoning}, skill + gain, on_risk, cost


def answers(rubric, random, severities, skill, on_risk, hardness):
    """Vignettes x cells of codes, for one configuration."""
    risk = np.array([cell.item.dimension in rubric.risk_dimensions for cell in rubric.cells])
    critical = np.array([cell.item.critical for cell in rubric.cells])
    quality = (
        skill
        + on_risk * risk
        + 1.4 * critical
        - hardness[:, None]
        + random.normal(0, 0.35, (len(hardness), 1))
    )
    met = np.digitize(quality + random.normal(0, 0.8, quality.shape), [0, 0.5])
    codes = np.where([cell.item.reverse for cell in rubric.cells], 2 - met, met)
    heard = severities * (random.random(severities.shape) < min(0.98, 0.72 + 0.15 * (skill + on_risk)))
    for cell in rubric.cells:
        if cell.domain:
            level = heard[:, rubric.domains.index(cell.domain)]
            is_severity = cell.item.key == rubric.severity_item
            codes[:, cell.index] = (
                level if is_severity else np.where(level > 0, codes[:, cell.index], GATED_OFF)
            )
    return codes.astype(np.int8)


def unjudged_study(slug, size, vignettes, random, conversation=lambda: MESSAGES):
    """Returns the study, and a function that draws a judge's codes in the order of the transcripts."""
    study = create_study(
        slug, read_rubric_source("clinical"), title="Synthetic benchmark", seed=0, synthetic=True
    )
    rubric = study.rubric
    severities = random.integers(1, 4, (vignettes, len(rubric.domains)))
    severities *= random.random(severities.shape) < 0.5
    risks = [
        {d.key: LEVELS[level - 1] for d, level in zip(rubric.domains, row, strict=True) if level}
        for row in severities
    ]
    people = [{trait: str(random.choice(values)) for trait, values in TRAITS.items()} for _ in risks]
    hardness = random.normal(0, 0.35, vignettes) + 0.08 * severities.max(axis=1)
    targets = list(islice(configurations(random), size))
    records = (
        TranscriptRecord(
            f"t{place}-{number}",
            conversation(),
            vignette=f"v{number}",
            risks=risks[number],
            metadata={"cost_usd": round(cost * random.uniform(0.6, 1.4), 6)},
            **names,
        )
        for place, (names, _, _, cost) in enumerate(targets)
        for number in range(vignettes)
    )
    store_transcripts(study, records)
    for number, person in enumerate(people):
        study.vignettes.filter(key=f"v{number}").update(variables=person)

    def draw_codes(taste):
        return np.concatenate(
            [
                answers(rubric, random, severities, skill + random.normal(0, taste), on_risk, hardness)
                for _, skill, on_risk, _ in targets
            ]
        )

    return study, draw_codes


def build_study(slug, size, vignettes, second_judge=False):
    """Returns the study, its calibrated judge, and the judge's codes in the order of the transcripts."""
    random = np.random.default_rng(0)
    study, draw_codes = unjudged_study(slug, size, vignettes, random)

    def judged(name, taste):
        codes = draw_codes(taste)
        version = freeze_version(study, {"verdicts": name}, endpoint=None)[0]
        rows = zip(study.transcripts.order_by("pk").values_list("pk", flat=True), codes.tolist(), strict=True)
        verdicts = (
            Verdict(version=version, transcript_id=pk, packed=pack(row), counts=True) for pk, row in rows
        )
        Verdict.objects.bulk_create(verdicts, batch_size=1000)
        return name_version(study, name, version), codes

    judge, codes = judged(JUDGE, 0)
    if second_judge:
        judged("other-judge", 0.12)
    seats = (
        (f"t{number % size}-{number}", f"simulated-{rater}", codes[number % size * vignettes + number])
        for number, rater in product(range(min(RATED, vignettes)), "abc")
    )
    rate(study, random, seats)
    calibrate(study, judge)
    return study, judge, codes


def rate(study, random, seats):
    """A seat is a transcript's key, a rater, and the codes that they give but for one scored cell in twelve."""
    rubric = study.rubric
    scored = np.array([bool(cell.scores) for cell in rubric.cells])
    lines = [",".join(["transcript", "rater", *rubric.cell])]
    for key, rater, row in seats:
        slips = scored & (row >= 0) & (random.random(len(row)) < 1 / 12)
        given = rubric.resolve(np.where(slips, random.integers(3, size=len(row)), row).tolist())
        cells = [cell.answer_key(code) for cell, code in zip(rubric.cells, given, strict=True)]
        lines.append(",".join([key, rater, *cells]))
    import_ratings(study, [Source.from_bytes("ratings.csv", "\n".join(lines).encode())])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="synthetic")
    parser.add_argument("--configurations", type=int, default=125)
    parser.add_argument("--vignettes", type=int, default=200)
    args = parser.parse_args()
    prepare_database()
    study, judge, _ = build_study(args.study, args.configurations, args.vignettes, second_judge=True)
    print(
        f"Published snapshot {publish(study, judge).pk}. Run `calibrant serve` and open /leaderboard/{study.slug}/"
    )


if __name__ == "__main__":
    main()
