"""Which draft to show, and where."""

from django.db.models import Count, Q
from django.urls import reverse

from judges.models import Judge
from studies.accounts.models import User
from studies.computed.cache import computed_once
from studies.models import Study

CLINICIANS = "clinicians"
# What follows a judge's number in a draft's address, and the choices that it stands for.
CORRECTIONS = {
    "": {},
    "corrected": {"corrected": True},
    "declared": {"corrected": True, "random_sample": True},
}


@computed_once
def busiest_judge(study: Study) -> Judge | None:
    """Of the judges on the current rubric, the one with the most verdicts, and then the newest."""
    judges = study.judges.filter(version__rubric_version=study.rubric_version_id)
    counted = judges.annotate(done=Count("version__verdicts", filter=Q(version__verdicts__counts=True)))
    return counted.filter(done__gt=0).order_by("-done", "-version").first()


def form_address(
    study: Study,
    judge: Judge | None,
    partner: User | None,
    *,
    corrected: bool = False,
    random_sample: bool = False,
) -> str:
    """The Publish page, with these chosen."""
    chosen = {"scorer": judge.pk if judge else CLINICIANS} | ({"partner": partner.pk} if partner else {})
    chosen |= {name: "on" for name, on in [("corrected", corrected), ("random_sample", random_sample)] if on}
    return reverse("publish", args=[study.slug], query=chosen)


def draft_address(
    study: Study,
    judge: Judge | None,
    partner: User | None,
    *,
    corrected: bool = False,
    random_sample: bool = False,
) -> str:
    suffix = "-declared" if random_sample else "-corrected" * corrected
    arguments = [study.slug, f"{judge.pk}{suffix}" if judge else CLINICIANS]
    return (
        reverse("partner-draft", args=[*arguments, partner.pk])
        if partner
        else reverse("scorer-draft", args=arguments)
    )
