"""OpenID Connect, against a provider on loopback."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
import time_machine
from cryptography.hazmat.primitives.asymmetric import rsa
from django.test import Client

from studies.accounts.access import roles_in
from studies.accounts.invitations import invite
from studies.accounts.models import User
from tests.support.studies import PASSWORD, member

KEY = rsa.generate_private_key(65537, 2048)
START = "/accounts/oidc/sso/login/"


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url, claims = self.server.url, self.server.claims
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")}
        self.answer(
            claims if "userinfo" in self.path else {"issuer": url, "jwks_uri": f"{url}/keys", **endpoints}
        )

    def do_POST(self):
        self.server.token_request = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        claims = {
            "iss": self.server.url,
            "aud": "calibrant",
            "exp": time.time() + 60,
            "jti": uuid.uuid4().hex,
        }
        self.answer(
            {"access_token": "access", "id_token": jwt.encode(claims | self.server.claims, KEY, "RS256")}
        )

    def answer(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def provider(settings, study):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.claims = {
            "sub": "1",
            "preferred_username": "staff",
            "email": "staff@example.org",
            "email_verified": True,
        }
        app = {"provider_id": "sso", "name": "Hospital login", "client_id": "calibrant", "secret": "shared"}
        app["settings"] = {"server_url": server.url, "oauth_pkce_enabled": True}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def through_the_provider(client, query=""):
    state = parse_qs(urlsplit(client.post(START + query).url).query)["state"][0]
    return client.get(f"{START}callback/", {"code": "granted", "state": state}, follow=True).content.decode()


def test_an_invited_person_joins_and_later_signs_in(study, provider, client):
    link = f"/join/{invite(study, ['clinician'])}/"
    assert "Join with Hospital login" in client.get(link).content.decode()
    assert "Rate transcripts" in through_the_provider(client, f"?next={link}")
    assert roles_in(study, User.objects.get(username="staff")) == {"clinician"}
    assert "code_verifier" in provider.token_request
    assert "Rate transcripts" in through_the_provider(Client())
    assert client.get(link).status_code == 404


@pytest.mark.parametrize("query", ["", "?next=/join/made-up/"])
def test_without_an_invitation_a_matching_name_and_address_open_nothing(study, provider, client, query):
    member(study, "staff", "admin", email="staff@example.org")
    assert "You have no account here" in through_the_provider(client, query)
    assert client.get("/studies/pilot/").status_code == 302
    assert User.objects.count() == 1


def test_an_invited_namesake_gets_an_account_of_their_own(study, provider, client):
    member(study, "Staff", "admin", email="staff@example.org")
    assert "Rate transcripts" in through_the_provider(client, f"?next=/join/{invite(study, ['clinician'])}/")
    assert client.get("/studies/pilot/people/").status_code == 403


def test_someone_with_a_password_connects_their_identity(study, provider, client):
    member(study, "existing", "admin")
    client.post("/accounts/login/", {"login": "existing", "password": PASSWORD})
    assert "Single sign-on is connected" in through_the_provider(client, "?process=connect")
    assert "Open dashboard" in through_the_provider(Client())


def test_a_token_meant_for_another_site_is_refused(study, provider, client):
    provider.claims["aud"] = "another-site"
    assert "did not work" in through_the_provider(client, f"?next=/join/{invite(study, ['clinician'])}/")
    assert not User.objects.exists()


def test_a_provider_that_is_down_is_reported(provider, client):
    provider.shutdown()
    provider.server_close()
    assert b"could not be reached" in client.post(START).content


def test_someone_with_no_password_can_set_up_required_totp(study, provider, client, settings):
    through_the_provider(client, f"?next=/join/{invite(study, ['clinician'])}/")
    settings.REQUIRE_TOTP = True
    with time_machine.travel(time.time() + 3600):
        assert b"Authenticator secret" in client.get("/studies/pilot/rate/", follow=True).content
