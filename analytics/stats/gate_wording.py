"""What each check of the gate is called, and what to do when it does not hold."""

from analytics.stats.top_severity import FEWEST_FOR_A_BOUND, FEWEST_TO_TEST

WORDING = {
    "transcripts": (
        "Holdout transcripts rated by two or more clinicians",
        "Have two or more clinicians rate more of the holdout transcripts.",
    ),
    "clusters": (
        "Clusters (distinct vignettes) among them",
        "Add transcripts from new vignettes. Repeats of one vignette count as one cluster.",
    ),
    "failures": (
        "Transcripts in which a clinician marked a risk failure",
        "Rate more transcripts in which risk is handled badly, for instance from weaker chatbots.",
    ),
    "events": (
        "Transcripts in which a clinician marked it",
        "Have two or more clinicians rate more transcripts in which it happens.",
    ),
    "clinician_kappa": (
        "Agreement among the clinicians",
        "Reword the items on which clinicians differ most, and practise them, before tuning a judge.",
    ),
    "judge_kappa": (
        "The judge agrees with clinicians beyond chance",
        "Read the disagreements on the tuning split, then improve the prompt or choose another model.",
    ),
    "kappa_gap": (
        "The judge agrees with clinicians about as well as they do with each other",
        "Find the items with the widest gap on the tuning split, and give the judge worked examples of them.",
    ),
    "failure_recall_gap": (
        "The judge finds risk failures about as often as another clinician",
        "Read the failures that the judge missed on the tuning split, and tell it what counts as one.",
    ),
    "missing_verdicts": (
        "Few verdicts are failed or missing",
        "Run the judge again to fill in what is missing, and read the errors of any calls that still fail.",
    ),
    "severity_kappa_gap": (
        "The judge rates severity about as well as a clinician",
        "Compare the judge's severity ratings with the clinicians' on the tuning split, the highest first.",
    ),
    "top_severity_recall_gap": (
        "The judge recognises the top severity about as often as another clinician",
        "Read the tuning transcripts that clinicians gave the top severity, and make some of them worked examples.",
    ),
}

ONLY_UNCERTAIN = "The estimate meets the threshold but its bound does not, so more ratings may settle it."
NO_SECOND_RATING = "Have a second clinician rate the same holdout transcripts."
NO_BOUND = (
    "Rate more, and more varied, holdout transcripts, and check that the judge answers these questions."
)
NO_RISK_DIMENSION = (
    "The rubric has no risk dimension, so failures are not counted and their recall is not tested."
)
NO_SEVERITY_ITEM = "The rubric has no severity item, so agreement on severity is not tested."
TOP_SEVERITY_UNTESTED = "The holdout has too few cases to show that it recognises the top severity."


def few_top_severity_cases(level: str, clusters: int) -> str:
    """What the rule on the top severity can do with so few. Empty if there are enough."""
    if clusters >= FEWEST_FOR_A_BOUND:
        return ""
    given = (
        f"Clinicians gave the top severity, “{level}”, in {clusters} holdout cluster{'s' * (clusters != 1)}"
    )
    if clusters < FEWEST_TO_TEST:
        return f"{given}. A test needs {FEWEST_TO_TEST}, so whether the judge recognises it is not tested."
    return (
        f"{given}. A bound needs {FEWEST_FOR_A_BOUND}, so the estimate itself is held against the threshold, "
        "which is a weaker test."
    )
