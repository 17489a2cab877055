"""Chatbots behind their own APIs. They decide where keys and vignettes are sent, so operators alone define them."""

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from runs.endpoints import set_limits
from runs.models import Endpoint, Run
from runs.status import status_of
from runs.views.endpoints import EndpointLimitsForm
from simulation.chatbots.definitions import chatbots, correct_chatbot, define_chatbot, delete_chatbot, uses_of
from simulation.chatbots.testing import result_of, start_test, tests_of
from simulation.views.chatbot_forms import ChatbotForm
from studies.accounts.access import SignedInRequest, operator_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.submissions.confirming import confirmation


@operator_view
def chatbots_page(request: SignedInRequest) -> HttpResponse:
    if "chatbot" in request.GET:
        return _settings(request, _chosen(request.GET["chatbot"]))
    form = ChatbotForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            chatbot = define_chatbot(form.cleaned_data["name"], form.api)
            describe_request(what=f"the chatbots, by adding chatbot {chatbot.pk}")
            messages.success(request, f"Studies can now choose {chatbot}. Test it first.")
            return _back_to(request, chatbot)
    return render(request, "simulation/chatbots.html", {"form": form, "chatbots": chatbots()})


def _chosen(pk: str) -> Endpoint:
    if pk.isdecimal() and len(pk) < 18 and (chatbot := chatbots().filter(pk=int(pk)).first()):
        return chatbot
    raise Http404


def _back_to(request: SignedInRequest, chatbot: Endpoint) -> HttpResponse:
    return redirect(f"{request.path}?chatbot={chatbot.pk}")


def _settings(request: SignedInRequest, chatbot: Endpoint) -> HttpResponse:
    saving, test = request.POST.get("save"), tests_of(chatbot).last()
    if saving == "delete":
        return _delete(request, chatbot)
    if saving == "test":
        if not (test and test.state == Run.State.RUNNING):
            test = start_test(chatbot, request.user)
        describe_request(action=Action.LAUNCHED, what=f"a test of chatbot {chatbot.pk}, as run {test.pk}")
        return _back_to(request, chatbot)
    form = ChatbotForm(
        request.POST if saving == "definition" else None, initial=ChatbotForm.initial_for(chatbot)
    )
    limits = EndpointLimitsForm(request.POST if saving == "limits" else None, initial=model_to_dict(chatbot))
    if form.is_valid():
        with errors_shown_on(form):
            saved = correct_chatbot(chatbot, form.cleaned_data["name"], form.api)
            describe_request(what=f"the definition of chatbot {saved.pk}")
            messages.success(request, "Saved." if saved == chatbot else f"Added as {saved}.")
            return _back_to(request, saved)
    if limits.is_valid():
        with errors_shown_on(limits):
            set_limits(chatbot, **limits.cleaned_data)
            describe_request(what=f"the limits of chatbot {chatbot.pk}")
            messages.success(request, "Saved.")
            return _back_to(request, chatbot)
    status = status_of(test) if test else None
    context = {
        "chatbot": chatbot,
        "form": form,
        "limits": limits,
        "uses": uses_of(chatbot),
        "test": test,
        "result": result_of(test, chatbot) if test and status and not status.is_live else None,
    }
    return render(request, "simulation/chatbot.html", context)


def _delete(request: SignedInRequest, chatbot: Endpoint) -> HttpResponse:
    losses = [f"Studies can no longer choose {chatbot}, and its definition goes."]
    if asking := confirmation(request, "Delete this chatbot?", losses, "Delete the chatbot"):
        return asking
    with errors_shown_on(request):
        what = f"the chatbots, by deleting chatbot {chatbot.pk}"
        delete_chatbot(chatbot)
        describe_request(what=what)
        messages.success(request, "The chatbot was deleted.")
        return redirect("chatbots")
    return _back_to(request, chatbot)
