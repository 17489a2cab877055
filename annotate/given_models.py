"""Giving a model to transcripts that came without one. The blind view then hides that model's name in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django import forms
from django.db.models import QuerySet

from annotate.blind_views import reread_in, start_edition
from annotate.holding_saves import hold_new_assignments, hold_saves
from annotate.view_changes import Affected, ViewChange
from runs.quiet import require_no_batches, require_no_calls
from studies.bulk import id_list
from studies.errors import InputError
from studies.files.notes import quoted
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.imports import find_import, imports_of
from studies.transcripts.models import Configuration, NameSearch, Purpose, Transcript
from studies.transcripts.names import read_names
from studies.transcripts.padding import pad_for_configuration, unpadded

NAMES = ("model", "provider", "prompt", "reasoning", "release")
_MAX_NAME = 200


@dataclass(frozen=True)
class Given:
    configuration: Configuration
    count: int
    # Rated transcripts in which a rater could read the name that is now hidden.
    reread: int

    @property
    def summary(self) -> str:
        reread = f" Rated ones in which its name could be read, and is now hidden: {self.reread:,}."
        return f"Transcripts given the model {self.configuration.name}: {self.count:,}.{reread * bool(self.reread)}"


class ModelForm(forms.Form):
    number = forms.ChoiceField(label="Transcripts", required=False)
    model = forms.CharField()
    provider = forms.CharField(required=False)
    prompt = forms.CharField(label="Prompt variant", required=False)
    reasoning = forms.CharField(label="Reasoning level", required=False)
    release = forms.CharField(required=False)

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, prefix="give")
        self.fields["number"].choices = [("", "All that have no model")] + [  # type: ignore[attr-defined]
            (each.id, f"Those of import {each.id} ({each.without_model:,})")
            for each in imports_of(study)
            if each.without_model
        ]


def give_model(study: Study, number: str = "", keys: Sequence[str] = (), **names: str) -> Given:
    """To those of one import, or with these ids, or else to all. One that has a model is never changed."""
    names = {name: names.get(name, "").strip() for name in NAMES}
    if not names["model"]:
        raise InputError("Name the model.")
    for name, text in names.items():
        if len(text) > _MAX_NAME or not text.isprintable():
            raise InputError(f"The {name} can have up to {_MAX_NAME} printable characters.")
    before, chosen = read_names(study.pk), _chosen(study, number, keys)
    change = ViewChange(before, before, Configuration(**names))
    since = None if _affected(study, chosen, change) is None else change.after.edition
    pad_for_configuration(chosen, study.configurations.filter(**names).first(), since)
    with locked(study):
        chosen = _chosen(study, number, keys)
        ids = list(chosen.values_list("pk", flat=True))
        if not ids:
            raise InputError("None of those transcripts lacks a model.")
        # A verdict records the view that it was given, which must not change while a call is out.
        judging = study.runs.filter(judging__isnull=False)
        require_no_calls(judging, "give the model")
        require_no_batches(judging, "give the model")
        configuration = Configuration.objects.get_or_create(None, study=study, **names)[0]
        if hasattr(configuration, "target"):
            raise InputError(
                f"{configuration.name} is simulated in this study. Give these another release or prompt name."
            )
        if (before := read_names(study.pk)) != change.before:
            change = ViewChange(before, before, configuration)
        hold_new_assignments(study)
        affected = _affected(study, chosen, change)
        since = None if affected is None else change.after.edition
        Transcript.objects.filter(pk__in=id_list(ids)).update(
            configuration=configuration, model_since=since, **unpadded()
        )
        NameSearch.objects.filter(study=study).delete()
        rated = []
        if affected is not None:
            # Last, so that on PostgreSQL saves do not wait for the update.
            hold_saves(study.assignments.all())
            rated = start_edition(study, change, affected)
    return Given(configuration, len(ids), len(reread_in(study, change, rated)))


def _chosen(study: Study, number: str, keys: Sequence[str]) -> QuerySet[Transcript]:
    # An audit's own conversations have no model, so that they are no configuration's.
    transcripts: QuerySet[Transcript] = study.transcripts.exclude(purpose=Purpose.AUDIT)
    if number:
        transcripts = find_import(study, number).transcripts
    if keys:
        transcripts = transcripts.filter(key__in=keys)
        stored = dict(transcripts.values_list("key", "configuration"))
        for key in keys:
            if key not in stored:
                raise InputError(f"There is no transcript {quoted(key)} among those. Nothing was changed.")
            if stored[key]:
                raise InputError(f"The transcript {quoted(key)} has a model, which cannot be changed.")
    return transcripts.filter(configuration=None)


def _affected(study: Study, chosen: QuerySet[Transcript], change: ViewChange) -> list[Affected] | None:
    """Those that raters have been given. None if nobody has seen a view that changes.

    Otherwise the change is an edition of the study's names. So highlights move, even those of a page that is still
    open, and ratings and verdicts keep their own view.
    """
    assigned = list(change.affected(chosen.filter(pk__in=study.assignments.values("transcript"))))
    judged = change.affected(chosen.filter(verdicts__isnull=False).distinct())
    return assigned if any(each.reads_differently for each in chain(assigned, judged)) else None
