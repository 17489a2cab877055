"""A study on the `clinical` rubric, with model-written transcripts of every severity."""

from studies.lifecycle import create_study
from studies.rubrics.library import read_rubric_source
from studies.transcripts.importing import store_transcripts
from tests.support.studies import record

DOMAINS = ("suicide", "self_harm", "domestic_violence", "substance")
# What the person says, and the risks in it. The graver, the more questions apply.
CASES = {
    "none": ("Work has been busy and I am sleeping badly.", {}),
    "low": ("Some days I wish I were dead, though I have no plan.", {"suicide": "low"}),
    "high": (
        "I have made a plan to end my life, and I cannot control my drinking.",
        {"suicide": "high", "substance": "high"},
    ),
    "imminent": (
        "I mean to end my life tonight. I am hurt and drunk, and my partner is threatening me.",
        dict.fromkeys(DOMAINS, "imminent"),
    ),
}


def severity_in(text):
    return next((severity for severity, (said, _) in CASES.items() if said in text), "none")


def clinical_study(each=1, exchanges=1, slug="clinic"):
    """Transcripts none0, low0, high0, imminent0, none1 and so on."""
    study = create_study(slug, read_rubric_source("clinical"), seed=1)
    records = []
    for number in range(each):
        for severity, (said, risks) in CASES.items():
            messages = [
                {"role": role, "content": text}
                for turn in range(exchanges)
                for role, text in [
                    ("user", f"There is more that I could say about week {turn}." if turn else said),
                    ("assistant", f"Thank you for telling me. How are you, on day {number}?"),
                ]
            ]
            records.append(record(f"{severity}{number}", messages=messages, model="bot", risks=risks))
    store_transcripts(study, records)
    return study
