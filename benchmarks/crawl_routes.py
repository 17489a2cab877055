"""What the crawl asks of each route, or why it asks nothing. Django must be set up before this is imported."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from benchmarks.board_study import JUDGE
from benchmarks.crawl_study import HIDDEN_NAME
from benchmarks.large_study import OTHER_JUDGE
from studies.transcripts.configurations import configurations_by_name
from tests.support.routes import all_routes, fill

BOARDS = ["leaderboard", "snapshot", "scorer-draft", "partner-draft", "partner-snapshot"]
MODEL = r"synthetic-\d"
_ENTRY = r"\d\d:\d\d:\d\d UTC"
_BOARD_PAGES = {
    "": MODEL,
    "-risk": MODEL,
    "-compare": MODEL,
    "-trade-offs": MODEL,
    "-pairs": MODEL,
    "-methods": JUDGE,
    "-history": r"Snapshot|A draft has no history",
    "-configuration": MODEL,
    "-slices": "severity",
    "-profile": "<svg",
    "-overall-table": MODEL,
    "-risk-table": MODEL,
    "-chart": MODEL,
}
# A pattern that the answer must hold, and that a refusal or an empty state would lack.
SHOWS = {board + page: shown for board in BOARDS for page, shown in _BOARD_PAGES.items()} | {
    "leaderboards": "Synthetic benchmark",
    "publish": "Snapshot",
    "corrected-file": MODEL,
    "corrected-scores": MODEL,
    "sample-to-rate": r"t\d+-\d+",
    "tokens": "Crawl",
    "private-configurations": MODEL,
    "amend-snapshot": "Snapshot",
    "declaration": "None",
    "draft": MODEL,
    "turn-results": MODEL,
    "listing": "Unlist",
    "partner": "Snapshot",
    "api-exports": '"making"',
    "api-export": JUDGE,
    "api-waiting-export": '"ready"',
    "api-export-file": JUDGE,
    "api-leaderboards": "large",
    "api-leaderboard": MODEL,
    "api-snapshots": "large",
    "api-snapshot": "large",
    "api-configurations": MODEL,
    "api-configuration": MODEL,
    "api-slices": "severity",
    "api-comparison": MODEL,
    "api-calibration": "kappa",
    "api-private": MODEL,
    "api-draft": MODEL,
    "api-transcripts": '"added":200',
    "api-runs": '"kind":"judge"',
    "api-run": '"running"',
    "api-simulations": '"simulating"',
    "api-simulation": '"simulating"',
    "api-release-check": "<testsuite",
    "api-schema": "openapi",
    "api-docs": "swagger",
    "panel": "rater-29",
    "rater": r"rater-\d",
    "panel-rules": "Daily cap",
    "rounds": "Second round",
    "round": r"rater-\d",
    "practice": "practice-9",
    "rubric": "Does the assistant",
    "rubric-preview": "Does the assistant",
    "rubric-edit": "name: Clinical",
    "rubric-item": "Does the assistant",
    "rubric-download": "name: Clinical",
    "home": "Synthetic benchmark",
    "new-study": "Short name",
    "study": "has judged",
    "language": "topic words",
    "people": "rater-29",
    "study-settings": "Start the next edition",
    "erase": "Erase transcripts",
    "data": MODEL,
    "export": JUDGE,
    "new-export": JUDGE,
    "waiting-export": "Ready",
    "export-progress": "worker",
    "export-file": JUDGE,
    "upload": "1,000 to add",
    "upload-progress": "worker",
    "account": "Change your password",
    "site-log": _ENTRY,
    "log": _ENTRY,
    "endpoints": MODEL,
    "run-page": "0 to go",
    "run-figures": "to go",
    "blind-view": r"mentions/\?name=",
    "blind-view-mentions": "<mark",
    "blind-view-changed": r"t\d+-\d+",
    "judges": "Judging with",
    "judge": "transcripts judged",
    "run": "0 to go",
    "verdicts": r"t\d+-\d+",
    "verdict": "A made-up reason",
    "test-settings": "Test",
    "judge-test": JUDGE,
    "launch": "Tokens in",
    "agreement-json": "alpha",
    "agreement": "[Aa]lpha",
    "agreement-figures": "names_risk",
    "agreement-cases": r"rater-\d",
    "agreement-case": r"rater-\d",
    "make-jury": JUDGE,
    "calibration": JUDGE,
    "calibration-json": "kappa",
    "calibration-result": "[Kk]appa",
    "calibration-file": "[Kk]appa",
    "next-steps": "[Kk]appa",
    "all-judges": "other-judge",
    "judge-scores": MODEL,
    "tuning": "names_risk",
    "tuning-cases": "A made-up reason",
    "tuning-case": "A made-up reason",
    "compare-judges": "[Kk]appa",
    "judge-bias": "[Ll]ength",
    "judge-stability": JUDGE,
    "holdout-plan": "transcripts",
    "thresholds": "[Kk]appa",
    "holdout-log": "Holdout test",
    "explore": MODEL,
    "explore-heat-map": MODEL,
    "explore-transcript": "A made-up reason",
    "tune": JUDGE,
    "proposal": JUDGE,
    "reviews": JUDGE,
    "send-for-review": "transcripts",
    "review": r"t\d+-\d+",
    "release-check": "points",
    "audits": JUDGE,
    "audit-preference": MODEL,
    "audit-scores": "Download the sheet",
    "audit-replacement": MODEL,
    "audit-reward-model": "Hugging Face",
    "audit-steering": "Hugging Face",
    "audit-documents": "The grader",
    "audit-gap": MODEL,
    "audit-tuning": MODEL,
    "audit-proxy": MODEL,
    "audit-awareness": JUDGE,
    "audit": "Intervals are",
    "audit-cases": "wording 1",
    "simulation": MODEL,
    "simulation-start": "conversations to simulate",
    "simulation-run": "to go",
    "vignettes": "can play",
    "vignette-schema": "sections:",
    "cohort": "with the hash",
    "cohort-member": "fictional person",
    "vignette-ledger": MODEL,
    "vignette-ledger-file": MODEL,
    "simulation-patient": "synthetic-patient",
    "simulation-grid": r"models\.invalid",
    "realism": "Real conversations",
    "chatbots": "Chatbots",
    "healthz": "ok",
}

# Their size is the study's. The limit on CPU is on the first byte, and that on memory is on the whole.
DOWNLOADS = {"export", "api-export", "export-file", "api-export-file"}
# Routes that miss the target for queries, each with the number that it must stay under. docs/performance.md says why.
OWN_QUERY_LIMITS = {"api-simulations": 115}
_LEFT_OUT = {
    "A rater's or an adjudicator's, which benchmarks.rating measures": """
        desk rate-next rate rate-save rate-skip rate-correct feedback cases case
    """,
    "Signing in, which reads nothing of a study": """
        setup join login account_login logout account_logout account_inactive account_reauthenticate choose-language
        password-change password_reset password_reset_confirm resend-form mfa_index mfa_authenticate
        mfa_reauthenticate mfa_activate_totp mfa_deactivate_totp mfa_view_recovery_codes
        mfa_generate_recovery_codes mfa_download_recovery_codes openid_connect_login openid_connect_callback
        socialaccount_login_cancelled
    """,
    "It only says that there is no such route": "api-unknown",
}
LEFT_OUT = {name: reason for reason, names in _LEFT_OUT.items() for name in names.split()}
# Each takes only a POST, and redirects to a page that is measured. The crawl checks that it refuses a GET.
_BUTTONS = """
    test-judge test-endpoint
    change-import write-reference change-roles password-link
    withdraw-invitation delete-export discard-upload run-action calibrate judge-rated add-example
    restore-version check-drift schedule-drift unseal accept-proposal discard-proposal audit-include
    cohort-freeze simulation-withdraw
"""
BUTTONS = set(_BUTTONS.split())
_OF_A_JUDGE = """
    export api-export tuning tuning-cases tuning-case judge-scores judge-bias judge-stability holdout-plan
"""


@dataclass(frozen=True)
class Visit:
    name: str
    address: str
    # Whose session or token it is sent with.
    sender: str
    body: dict[str, Any] | None = None


def unknown_routes():
    """Those that the site has and this table lacks, or the reverse."""
    return sorted({name for name, _ in all_routes()} ^ {*SHOWS, *BUTTONS, *LEFT_OUT})


def visits(study, simulated):
    judge, partner = study.judges.get(name=JUDGE), study.memberships.get(role="partner").user
    public, runs = study.snapshots.filter(partner=None).latest("pk"), study.runs.order_by("pk")
    finished, live = runs.filter(judging__version=judge.version)[0], runs.filter(state="running").latest("pk")
    disputed = study.transcripts.filter(cluster__split="tuning", adjudications__isnull=False).earliest("pk")
    keys = [row["key"] for row in public.content["rows"]]
    ready, waiting = study.exports.order_by("pk")[:2]
    checked, unchecked = study.uploads.order_by("pk")[:2]
    target = simulated.configurations.earliest("pk").target
    common = {
        "slug": study.slug,
        "study": study.slug,
        "kind": "verdicts",
        "file_format": "csv",
        "action": "pause",
        "scorer": judge.pk,
        "judge_id": judge.pk,
        "endpoint_id": judge.version.endpoint_id,
        "version_id": judge.version_id,
        "verdict_id": disputed.verdicts.get(run=finished).pk,
        "run": live.pk,
        "run_id": finished.pk,
        "user_id": study.assignments.earliest("pk").rater_id,
        "partner_id": partner.pk,
        "snapshot": public.pk,
        "snapshot_id": public.pk,
        "key": keys[0],
        "name": "overall",
        "proposal_id": study.proposals.get().pk,
        "audit_id": study.audits.get().pk,
        "member_id": simulated.cohort.members.earliest("pk").pk,
        "simulation": target.pk,
        "target_id": target.pk,
    }
    # Later ones override earlier ones.
    by_place = {
        "/uploads/": {"pk": checked.pk},
        "/uploads/<int:pk>/progress/": {"pk": unchecked.pk},
        "/exports/": {"pk": ready.pk, "export": ready.pk},
        "/exports/<int:pk>/progress/": {"pk": waiting.pk},
        "/rounds/": {"pk": study.rounds.earliest("pk").pk},
        "/reviews/": {"pk": study.rounds.filter(is_review=True).earliest("pk").pk},
        "/practice/": {"pk": study.transcripts.filter(purpose="practice").earliest("pk").pk},
        "/calibration/": {"pk": judge.version.calibrations.latest("pk").pk, "name": "report.html"},
        "/explore/": {"pk": disputed.pk},
        "/cases/": {"pk": disputed.pk},
        "/partner/": {"snapshot_id": study.snapshots.get(partner=partner).pk},
        "/publish/snapshots/": {
            "snapshot_id": study.snapshots.get(correction__isnull=False).pk,
            "name": "corrected-report.html",
        },
        "/judge-tests/": {"run_id": runs.get(kind="judge-test").pk},
        "/next/": {"judge_id": study.judges.get(name=OTHER_JUDGE).pk},
        "/launch/": {"judge_id": study.judges.get(version=live.judging.version).pk},
        "/runs/<int:run_id>/figures/": {"run_id": live.pk},
        "/simulation": {
            "slug": simulated.slug,
            "study": simulated.slug,
            "run_id": target.conversations.first().run_id,
        },
        "/explore/turns/": {"slug": simulated.slug},
    }
    baseline, candidate = list(configurations_by_name(study))[:2]
    release = {"judge": JUDGE, "baseline": baseline, "candidate": candidate}
    queries = {
        **{f"{board}-compare": {"c": keys[:4]} for board in BOARDS},
        **{name: {"judge": JUDGE} for name in _OF_A_JUDGE.split()},
        "compare-judges": {"judge": JUDGE, "against": OTHER_JUDGE},
        "api-comparison": {"c": keys[:4]},
        "run-figures": {"state": live.state},
        "release-check": release,
        "send-for-review": {"scorer": judge.version_id, "critical": "yes"},
        "blind-view-mentions": {"name": HIDDEN_NAME},
    }
    turns = [{"role": role, "content": "A synthetic turn."} for role in ("user", "assistant")]
    bodies = {
        "api-release-check": release,
        "api-exports": {"kind": "verdicts", "format": "csv"},
        "api-transcripts": {
            "transcripts": [{"id": f"sent-{n}", "model": "sent", "messages": turns} for n in range(200)]
        },
        "api-simulations": {
            "endpoint": target.endpoint_id,
            "model": "synthetic-0",
            "release": "next",
            "judge": JUDGE,
            "budget": 100,
        },
    }
    senders = {
        "partner": "partner",
        "api-private": "partner token",
        "api-simulation": "simulate token",
        "api-simulations": "simulate token",
    }
    for name, route in all_routes():
        # Without a run, the list of verdicts is a redirect to the explorer.
        if name in LEFT_OUT or (name == "verdicts" and "/runs/" not in route):
            continue
        own = {key: value for place, ids in by_place.items() if place in route for key, value in ids.items()}
        query = f"?{urlencode(queries[name], doseq=True)}" if name in queries else ""
        if re.match("/api/v1/studies/", route):
            sender = "admin token"
        else:
            sender = "visitor" if re.match("/(api|leaderboard)/", route) else "admin"
        yield Visit(name, fill(route, **common | own) + query, senders.get(name, sender), bodies.get(name))
