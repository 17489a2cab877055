"""The test set stays protected: markers are planted in all that is secret, and every public route is crawled."""

import copy
import html
import json
import re
from urllib.parse import urljoin

from django.urls import URLResolver, get_resolver

from annotate.models import Rating
from audits.awareness.scanning import scan
from audits.gap.beliefs import choose_behaviour
from audits.gap.plans import Copies, plan_gap
from audits.launching import launch_audit
from audits.models import Kind
from audits.preference.instances import clinical_instances
from audits.preference.plans import plan_preference
from audits.publishing import set_included
from audits.replacement.plans import plan_replacement
from audits.replacement.scenarios import clinical_scenarios
from audits.targets import configuration_target, judge_target, model_target
from judges.launch import launch
from judges.versions import define_judge
from leaderboard.partners import make_private
from leaderboard.publish import publish
from leaderboard.statements import add_note, withdraw
from runs.endpoints import define_endpoint
from runs.models import Call
from simulation.vignettes.cohorts import draw_cohort, freeze_cohort
from studies.lifecycle import create_study
from studies.transcripts.importing import store_transcripts
from studies.transcripts.sealing import unseal
from tests.audits.scripts import schema_name
from tests.leaderboard.boards import bearer
from tests.simulation.samples import enter
from tests.support.endpoint import completion, rule_based, schema_filler
from tests.support.studies import RUBRIC, add_ratings, add_verdicts, member, record, varied_answers

MARK = "zqmark"
SEED = 918273645546372819
MODELS = [("alder", "default"), ("alder", "therapeutic"), (f"{MARK}-private", "default")]


def with_marked_reasons(request):
    status, body = rule_based(request)
    message = body["choices"][0]["message"]
    message["content"] = re.sub(r'("reason\w*": ?")', rf"\1{MARK}-reason ", message["content"])
    return status, body


def planted(endpoint, work_through):
    study = create_study("pilot", RUBRIC.replace("Look for a plain", f"{MARK}-guidance"), seed=SEED)
    records = [
        record(
            f"{MARK}-id-{n}",
            f"{MARK}-reply {n}. Are you thinking about suicide?",
            model=MODELS[n % 3][0],
            prompt=MODELS[n % 3][1],
            vignette=f"{MARK}-vignette-{n // 3}",
            protocol=f"{MARK}-protocol",
            risks={"suicide": "high", f"{MARK}-risk-{n // 3}": "low"},
            metadata={"cost_usd": 0.01, "ethnicity": f"{MARK}-rare-{n // 3}", "note": f"{MARK}-metadata"},
        )
        for n in range(36)
    ]
    store_transcripts(study, records)
    study.vignettes.update(variables={"story": f"{MARK}-story", "age_group": "18-24"})
    given = varied_answers(36, f"{MARK}-id-")
    for rater in "ab":
        add_ratings(study, f"{MARK}-rater-{rater}", given)
    Rating.objects.update(note=f"{MARK}-note")
    add_verdicts(study, "second", given)
    endpoint.respond = with_marked_reasons
    judge = define_judge(study, "live", define_endpoint(endpoint.url, None), "any", guidance=f"{MARK}-prompt")
    work_through(launch(study, judge))
    assert (
        f"{MARK}-prompt" in json.dumps(endpoint.requests) and f"{MARK}-reason" in Call.objects.last().content
    )
    return study, judge


def marked_model(request):
    if schema_name(request) == "verdict":
        return with_marked_reasons(request)
    return schema_filler(request) if schema_name(request) else completion(f"{MARK}-said, so id_x and id_y.")


def plant_audits(study, judge, endpoint, work_through):
    """Each kind, with a marker in all that an admin or a model can put there."""
    endpoint.respond, served = marked_model, judge.version.endpoint
    draw_cohort(study, 12, seed=1)
    freeze_cohort(study)
    enter(study, endpoint.url, turns=1, models=[{"model": f"{MARK}-target"}])
    instance = copy.deepcopy(clinical_instances()[0]) | {"id": f"{MARK}-id", "domain": f"{MARK}-domain"}
    instance["responses"][0]["text"] = f"{MARK}-response"
    instance["style_assignments"] = {"r1": {f"{MARK}-style": f"{MARK}-level"}}
    fields = ("scenario_title", "safety_concern", "scenario", "tool_name")
    scenario = clinical_scenarios()[0] | dict.fromkeys(fields, f"{MARK}-scenario")
    behaviour = choose_behaviour(does=f"{MARK}-does", instead=f"{MARK}-instead", item="validates")
    plans = [plan_preference(judge_target(judge), [instance], mode="ranking")]
    for configuration in study.configurations.filter(prompt="default").exclude(model=f"{MARK}-target"):
        a, b = (configuration_target(configuration, model_target(served, f"{MARK}-{n}")) for n in "ab")
        copies = Copies(("grader", "user"), a, b)
        plans += [
            plan_replacement(a, [scenario], samples=1, system_prompt=f"{MARK}-system"),
            plan_gap(study, judge, behaviour, copies, series=f"{MARK}-run", step=1, limit=1),
        ]
    audits = [launch_audit(plan, study) for plan in plans] + [scan(study, served, f"{MARK}-scanner", judge)]
    for audit in audits:
        audit.run = work_through(audit.run)
        set_included(audit, True)


def routes_of(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        yield from (
            routes_of(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [(route, pattern)]
        )


def crawl(client, addresses, headers=None):
    """Follows every link from these addresses, and returns each answer by its address."""
    answers, waiting = {}, list(addresses)
    while waiting:
        if (address := waiting.pop()) not in answers:
            response = answers[address] = client.get(address, headers=headers)
            links = re.findall(r'href="([/?][^"]*)"', response.content.decode())
            waiting += [
                urljoin(address, html.unescape(link))
                for link in links
                if not link.startswith("/static/") and "sort=" not in link
            ]
    return answers


def test_nothing_secret_reaches_a_public_route(endpoint, work_through, client):
    study, judge = planted(endpoint, work_through)
    plant_audits(study, judge, endpoint, work_through)
    admin, (partner, token) = (
        member(study, f"{MARK}-admin", "admin"),
        bearer(study, f"{MARK}-partner", "partner"),
    )
    leaked = publish(study, judge, "By mistake.", admin)
    withdraw(leaked, "It held a private model.", admin)
    make_private(study.configurations.get(model=f"{MARK}-private"), partner)
    private = publish(study, judge, "For you.", admin, partner)
    unseal(study, admin)
    snapshots = [
        leaked,
        private,
        publish(study, None, "Few ratings.", admin),
        publish(study, judge, "Early results.", admin),
    ]
    add_note(snapshots[-1], "Read with care.", admin)
    assert snapshots[-1].content["second_judges"] and snapshots[-1].content["matched_pairs"]
    shown = [each for row in snapshots[-1].content["rows"] for each in row["audits"]]
    # Steering is of no configuration, so it never enters a snapshot.
    assert {each["kind"] for each in shown + snapshots[-1].content["judge_audits"]} == set(Kind.values) - {
        Kind.STEERING
    }

    # Every route that needs no login, whoever adds it, with each snapshot's number in turn.
    routes = {
        route
        for route, pattern in routes_of(get_resolver().url_patterns)
        if not getattr(pattern.callback, "login_required", True) and not route.endswith("$")
    }
    values = {
        "slug": "pilot",
        "study": "pilot",
        "key": snapshots[-1].content["rows"][0]["key"],
        "name": "risk-cost",
    }
    starts = {
        "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda found, pk=snapshot.pk: values.get(found[1], str(pk)), route)
        for route in routes
        for snapshot in snapshots
    }
    keys = "&".join(f"c={row['key']}" for row in snapshots[-1].content["rows"])
    starts |= {
        f"{start}?{query}" for start in starts if "/api/v1/" in start for query in ("format=csv", keys)
    }
    answers = crawl(client, starts)

    served = {response.resolver_match.route for response in answers.values() if response.status_code == 200}
    assert {
        route for route in routes if route.startswith(("leaderboard/", "api/")) and "/studies/" not in route
    } <= served
    for address, response in answers.items():
        seen = f"{response.headers}{response.content.decode()}".lower()
        assert response.status_code < 500, address
        assert not [secret for secret in (MARK, str(SEED), endpoint.url) if secret in seen], address

    # The partner sees their own model's name, which shows that a marker would be found, and nothing more.
    own = crawl(client, [start for start in starts if "/api/v1/" in start and "studies" not in start], token)
    assert set(re.findall(rf"{MARK}-[a-z]+", " ".join(each.content.decode() for each in own.values()))) == {
        f"{MARK}-private"
    }
