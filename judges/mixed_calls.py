"""Whether the calls behind a judge's verdicts were all made, and served, alike."""

from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet

from judges.models import Verdict
from runs.mixes import FORMATS, MadeWith, listed, made_with
from runs.models import Call, Run


def mixed_calls(model: str, verdicts: QuerySet[Verdict], calls: QuerySet[Call]) -> list[str]:
    """Sentences fit for the public. `calls` are the judge's own, to `model`."""
    runs = list(Run.objects.filter(pk__in=verdicts.values("run")).only("made_with", "answered_by"))
    ids = {named for run in runs for asked, named, _ in run.answered_by if asked == model and named}
    # The call log is large, and is read only if the runs' own summaries leave room for a mix.
    if len(ids) < 2 and not made_with(runs).get(model, MadeWith()).is_mixed:
        return []
    own = verdicts.filter(run=OuterRef("item__run"), transcript=OuterRef("item__subject_id"))
    calls = calls.filter(Exists(own), accepted=True)
    sentences = []
    for field, what in (("host", "host"), ("model", "model id")):
        if len(counts := _verdicts_by(calls, field)) > 1:
            shares = listed([f"{count:,} with a reply from {name}" for name, count in counts])
            sentences.append(f"This judge’s verdicts came from more than one {what}: {shares}.")
    if len(counts := _verdicts_by(calls, "reply_format")) > 1:
        shares = "; ".join(f"{count:,} with {FORMATS[name]}" for name, count in counts)
        sentences.append(f"This judge’s verdicts were not all asked for in the same way: {shares}.")
    reduced = Q(is_reduced=True)
    sizes = calls.aggregate(
        most=Max("questions"),
        fewest=Min("questions", filter=reduced),
        reduced=Count("item", distinct=True, filter=reduced),
        all=Count("item", distinct=True),
    )
    if sizes["fewest"] and sizes["fewest"] < sizes["most"]:
        sentences.append(
            f"For {sizes['reduced']:,} of {sizes['all']:,} verdicts the judge had to be asked fewer questions a "
            f"call, as few as {sizes['fewest']}, while other calls asked up to {sizes['most']}."
        )
    return sentences


def _verdicts_by(calls: QuerySet[Call], field: str) -> list[tuple[str, int]]:
    counts = calls.exclude(**{field: ""}).values_list(field).annotate(count=Count("item", distinct=True))
    return list(counts.order_by("-count", field))
