from leaderboard.models import Token
from leaderboard.tokens import find_token, issue_token
from tests.support.studies import member


def test_protected_text_is_a_scope_that_must_be_asked_for_by_name(study, command, lead):
    def create(user, *scopes, status=0):
        flags = [f"--scope={scope}" for scope in scopes]
        return command("token", "create", "pilot", user, *flags, "--json", status=status).json

    member(study, "acme", "partner")
    assert create("lead", "admin")["scopes"] == ["admin"]
    made = create("lead", "protected:read", "simulate")
    assert (made["scope"], made["scopes"]) == ("simulate", ["simulate", "protected:read"])
    assert "simulate protected:read" in command("token", "list", "pilot").out
    assert "Give one of the scopes" in create("lead", "protected:read", status=2)["error"]
    assert "Give one of the scopes" in create("lead", "admin", "simulate", status=2)["error"]
    assert "cannot have protected:read" in create("acme", "partner", "protected:read", status=2)["error"]
    assert "does not hold the admin role" in create("acme", "simulate", status=2)["error"]

    page = "/studies/pilot/publish/tokens/"
    lead.post(page, {"name": "plain"})
    lead.post(page, {"name": "reader", "scope": "simulate", "reads_protected": "on"})
    assert Token.objects.get(name="plain").scopes == ["admin"]
    assert Token.objects.get(name="reader").scopes == ["simulate", "protected:read"]


def test_a_simulate_token_is_no_admin_token_and_needs_the_admin_role(study, client):
    owner = member(study, "robot", "admin")
    secret = issue_token(study, owner, "simulate", "ci")[1]
    for route in ("transcripts", "runs"):
        refused = client.post(
            f"/api/v1/studies/pilot/{route}/", headers={"Authorization": f"Bearer {secret}"}
        )
        assert refused.status_code == 403 and "Yours has the simulate scope" in refused.json()["error"]
    assert find_token(secret)
    owner.memberships.all().delete()
    assert find_token(secret) is None
