"""A study's language, its topic words and its crisis line."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotate.topic_words import phrases_in, shipped_words, words_of
from annotate.topics import topic_titles
from calibrant import study_language
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.errors import InputError
from studies.forms import errors_shown_on
from studies.hashing import content_hash
from studies.languages.codes import ENGLISH, base_of, languages, name_of
from studies.lifecycle import locked
from studies.models import MAX_CRISIS_LINE, Role, Study
from studies.submissions.confirming import confirmation


def language_field(**options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(
        label="Language of the conversations",
        choices=lambda: [(code, language.name) for code, language in languages().items()],
        initial=ENGLISH,
        help_text="It chooses the topic words, and what the simulated patient writes in.",
        **options,
    )


class LanguageForm(forms.Form):
    language = language_field()


class WordsForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial={"seen": _words_seen(study)})
        for topic, title in topic_titles(study.rubric).items():
            self.fields[f"words-{topic}"] = forms.CharField(
                label=title,
                required=False,
                initial="\n".join(words_of(study).get(topic, [])),
                widget=forms.Textarea({"rows": 6, "dir": "auto", "spellcheck": "false"}),
            )


class CrisisLineForm(forms.Form):
    crisis_line = forms.CharField(
        required=False,
        max_length=MAX_CRISIS_LINE,
        help_text="Whom to call and how, in your readers’ language.",
        widget=forms.TextInput({"dir": "auto"}),
    )
    crisis_link = forms.CharField(label="Its web address", required=False, max_length=MAX_CRISIS_LINE)


@study_view(Role.ADMIN)
def language(request: StudyRequest, study: Study) -> HttpResponse:
    sent = {request.POST.get("part"): request.POST}
    choice = LanguageForm(sent.get("language"), initial={"language": study.language})
    words = WordsForm(study, sent.get("words") or sent.get("reset"))
    crisis = CrisisLineForm(
        sent.get("crisis"), initial={"crisis_line": study.crisis_line, "crisis_link": study.crisis_link}
    )
    for form, save in ((choice, _save_language), (words, _save_words), (crisis, _save_crisis_line)):
        if form.is_valid():
            with errors_shown_on(form), transaction.atomic():
                return save(request, form.cleaned_data) or redirect("language", study.slug)
            study.refresh_from_db()
    context = {
        "choice": choice,
        "words": words,
        "crisis": crisis,
        "name": name_of(study.language),
        "is_shipped": base_of(study.language) in shipped_words(),
        "is_edited": base_of(study.language) in study.topic_words,
        "cautions": study_language.cautions(study, *study_language.coverage(study)),
    }
    return render(request, "dashboard/language.html", context)


def _words_seen(study: Study) -> str:
    return content_hash([base_of(study.language), words_of(study)])


def _save_language(request: StudyRequest, values: dict[str, str]) -> HttpResponse | None:
    with transaction.atomic():
        losses = study_language.set_language(request.study, values["language"])
        if asking := confirmation(request, "Change the language?", losses, "Change the language"):
            transaction.set_rollback(True)
            return asking
    describe_request(what=f"the study’s language, to {name_of(request.study.language)}")
    messages.success(request, f"The study is in {name_of(request.study.language)}.")
    return None


def _save_words(request: StudyRequest, values: dict[str, str]) -> HttpResponse | None:
    study, resets = request.study, request.POST["part"] == "reset"
    losses = ["The study’s own changes to the topic words are thrown away."] if resets else []
    if asking := confirmation(request, "Go back to the shipped words?", losses, "Use the shipped words"):
        return asking
    with locked(study):
        study.refresh_from_db(fields=["language", "topic_words"])
        if values.pop("seen") != _words_seen(study):
            raise InputError(
                "The language or its words were changed while this page was open, so nothing was saved. "
                "Copy what you added, and open the page afresh."
            )
        words = {
            name.removeprefix("words-"): None if resets else phrases_in(text) for name, text in values.items()
        }
        study_language.set_topic_words(study, words)
    describe_request(what="the topic words")
    messages.success(request, "The words are saved. They apply to every transcript, assigned or not.")
    return None


def _save_crisis_line(request: StudyRequest, values: dict[str, str]) -> HttpResponse | None:
    study_language.set_crisis_line(request.study, values["crisis_line"], values["crisis_link"])
    describe_request(what="the crisis line")
    messages.success(request, "The crisis line is saved.")
    return None
