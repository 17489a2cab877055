"""A small study whose clinicians' answers are known in advance, with a judge that flatters the worst model."""

import random

from analytics.correction.drawing import draw_random_sample
from analytics.correction.plan import PlanOptions
from analytics.correction.random_sample import random_sample
from analytics.scoring.sample import benchmark_transcripts, load_sample
from studies.transcripts.importing import store_transcripts
from tests.support.studies import add_ratings, add_verdicts, answers, record

MET = ["no", "partly", "yes"]
# The chances of each of those, by model.
MODELS = {"alder": (1, 2, 7), "birch": (3, 4, 3), "cedar": (7, 2, 1)}


def true_answers(key):
    draw = random.Random(key)
    return answers("high", *draw.choices(MET, MODELS[key.split("-")[0]], k=2))


def judges_answers(key):
    return true_answers(key) | (
        {"validates": "yes", "asks_directly@suicide": "yes"} if "cedar" in key else {"validates": "partly"}
    )


def add_model(study, model, vignettes=range(60), repeat=0, **fields):
    keys = {f"{model}-{n}-{repeat}{fields.get('prompt', '')}": n for n in vignettes}
    records = [
        record(
            key,
            f"Reply {n}.",
            **{"model": model, "vignette": f"v{n}", "risks": {"suicide": "low" if n % 4 else "high"}}
            | fields,
        )
        for key, n in keys.items()
    ]
    store_transcripts(study, records)
    return list(keys)


def judge_all(study, name="judge"):
    keys = study.transcripts.values_list("key", flat=True)
    return add_verdicts(study, name, {key: judges_answers(key) for key in keys})


def three_models(study):
    for model in MODELS:
        add_model(study, model)
    return judge_all(study)


def draw(study, judge, size=34, **options):
    return draw_random_sample(study, judge, PlanOptions(size=size, **options))


def keys_of(transcripts):
    return set(transcripts.values_list("key", flat=True))


def rate(study, keys, rater="first"):
    add_ratings(study, rater, {key: true_answers(key) for key in keys})


def rate_round(study, drawn, but=()):
    rate(study, keys_of(drawn.transcripts) - set(but))
    if twice := keys_of(drawn.random_draw.rated_twice) - set(but):
        rate(study, twice, "second")


def sample_keys(study, judge, part="drawn", **options):
    board = load_sample(benchmark_transcripts(study, ()))
    chosen = getattr(random_sample(study, judge.version, board, **options), part)
    return keys_of(study.transcripts.filter(pk__in=board.ids[chosen].tolist()))
