"""What the API accepts, in query strings and in bodies."""

from typing import Any

from rest_framework import serializers

from analytics.judging_rated import MOST_IN_A_SAMPLE
from analytics.panels import SPLITS
from analytics.scoring.slices import FACTORS
from leaderboard.breakdowns import MAX_COMPARED
from leaderboard.models import Snapshot, Standing
from leaderboard.selection import ORDERS
from studies.errors import InputError

PAGE_SIZE = 100

Shape = serializers.Serializer[Any]


def refuse_unknown_options(options: Shape, advice: str = "") -> None:
    if unknown := sorted(set(options.initial_data) - set(options.fields)):
        known = ", ".join(options.fields)
        raise InputError(f"There is no option {unknown[0][:50]!r}. The options are {known}{advice}.")


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=200, help_text=help_text)


class PageQuery(Shape):
    page = serializers.IntegerField(required=False, min_value=1)
    page_size = serializers.IntegerField(min_value=1, max_value=1000, default=PAGE_SIZE)


class LeaderboardQuery(PageQuery):
    status = serializers.ChoiceField(
        Snapshot.Status.values,
        required=False,
        help_text="What it was published as. `validated` gives only those that are validated still.",
    )
    standing = serializers.ChoiceField(
        [value for value in Standing.values if value != Standing.DRAFT], required=False
    )


class SnapshotQuery(LeaderboardQuery):
    study = _text("A study's short name.")


class RowQuery(Shape):
    q = _text("Words to find in the name or the provider.")
    provider = _text("Matched exactly.")
    prompt = _text("Matched exactly.")
    reasoning = _text("Matched exactly.")
    release = _text("Matched exactly.")
    sort = serializers.ChoiceField(
        ORDERS, required=False, help_text="With `-`, highest first. By default, by rank."
    )


class RowPageQuery(RowQuery, PageQuery):
    pass


class SliceQuery(PageQuery):
    configuration = _text("A configuration's key.")
    factor = serializers.ChoiceField(list(FACTORS), required=False)


class ComparisonQuery(Shape):
    c = serializers.ListField(
        child=serializers.CharField(),
        min_length=2,
        max_length=MAX_COMPARED,
        help_text="Configurations' keys.",
    )


class DraftQuery(RowQuery):
    judge = _text("By default, the judge with the most verdicts or, with none, the clinicians.")
    partner = _text("A partner's username, to include their private configurations.")
    corrected = serializers.BooleanField(
        required=False,
        help_text="Corrected scores. They are null unless these very ones have been published.",
    )
    random_sample = serializers.BooleanField(
        required=False, help_text="With `corrected`: take the imported ratings as the random sample."
    )


class ImportOptions(Shape):
    model = _text("The model, for transcripts that do not name one.")
    private_to = _text("A partner's username. The configurations that this import adds are private to them.")
    unlisted = serializers.BooleanField(
        required=False,
        help_text="Keep them out of the gate and of every snapshot, until an admin lists them.",
    )


class TranscriptList(ImportOptions):
    transcripts = serializers.ListField(
        child=serializers.DictField(),
        allow_empty=False,
        help_text="In the native form: `id` and `messages`, then `model`, `vignette` and so on.",
    )


class TranscriptFile(ImportOptions):
    file = serializers.FileField(help_text="In any form that the import command reads.")
    encoding = _text("The file's encoding, such as gbk. Left out, it is detected.")


class Launch(Shape):
    judge = serializers.CharField(max_length=100)
    concurrency = serializers.IntegerField(required=False, min_value=1)
    budget = serializers.FloatField(required=False, min_value=0, help_text="US dollars, at which it pauses.")
    batch = serializers.BooleanField(
        required=False,
        allow_null=True,
        help_text="Use the provider's Batch API, at half price. Left out, a run that resumes goes on as it did.",
    )
    rated = serializers.ChoiceField(
        SPLITS, required=False, help_text="Only what clinicians have rated in this split."
    )
    configuration = serializers.CharField(
        required=False, max_length=1000, help_text="Only this configuration's transcripts."
    )
    sample = serializers.IntegerField(
        required=False, min_value=1, max_value=MOST_IN_A_SAMPLE, help_text="Only so many, the same each time."
    )
