import re

import pytest

from leaderboard.models import Token
from leaderboard.partners import make_private, owners
from leaderboard.snapshots import history, latest_of_each_study
from studies.errors import InputError
from tests.leaderboard.boards import bearer, by_name, enter, graded, judged, provisional, text_of
from tests.support.studies import member, signed_in

PARTNER = "/studies/pilot/partner/"


def add_private(study, model, partner):
    """It scores as well as the best, and has vignettes and a protocol of its own."""
    judge = judged(study, enter(study, model, graded(1, 30), protocol="its own"))
    make_private(study.configurations.get(model=model), partner)
    return judge


def test_a_private_configuration_changes_no_public_figure(study, snapshot):
    acme = member(study, "acme", "partner")
    add_private(study, "rivals", member(study, "rival", "partner"))
    judge = add_private(study, "secret", acme)
    public, own = provisional(study, judge), provisional(study, judge, partner=acme)
    for part in ("rows", "matched_pairs", "objections", "vignettes"):
        assert public.content[part] == snapshot.content[part]
    assert public.details == snapshot.details

    rows = by_name(own.results.rows)
    assert rows.pop("secret").rank.overall.value == 1
    assert {name: row.rank for name, row in rows.items()} == {
        row.configuration: row.rank for row in snapshot.results.rows
    }
    assert history("pilot").first() == latest_of_each_study().get() == public


def test_a_partners_snapshot_is_for_them_and_the_admins(study, snapshot, client, lead):
    (acme, own_token), (rival, other_token) = (
        bearer(study, "acme", "partner"),
        bearer(study, "rival", "partner"),
    )
    own = provisional(study, add_private(study, "secret", acme), partner=acme)
    page, api = f"{PARTNER}snapshots/{own.pk}/", f"/api/v1/snapshots/{own.pk}/"
    assert page in text_of(signed_in(acme).get(PARTNER))
    for allowed in (signed_in(acme).get(page), lead.get(page), client.get(api, headers=own_token)):
        assert "secret" in text_of(allowed) and "private" in allowed["Cache-Control"]
    assert client.get("/api/v1/studies/pilot/private/", headers=own_token).json()["snapshot"] == own.pk

    for refused in (
        signed_in(rival).get(page),
        signed_in(rival).get(f"{page}overall.csv"),
        signed_in(acme).get(api),
        client.get(api),
        client.get(api, headers=other_token),
        client.get("/api/v1/studies/pilot/private/", headers=other_token),
        client.get(f"/leaderboard/pilot/snapshots/{own.pk}/"),
    ):
        assert refused.status_code == 404
    counts = [
        client.get("/api/v1/snapshots/", headers=each).json()["count"]
        for each in (own_token, other_token, {})
    ]
    assert counts == [2, 1, 1]


def test_a_partner_with_nothing_private_gets_no_snapshot(study, judge):
    with pytest.raises(InputError, match="No configuration is private to acme"):
        provisional(study, judge, partner=member(study, "acme", "partner"))


def test_an_admin_makes_a_configuration_private_and_public_again(study, judge, lead):
    acme, birch = member(study, "acme", "partner"), study.configurations.get(model="birch")
    page = "/studies/pilot/publish/private/"
    lead.post(page, {"configuration": birch.pk, "partner": member(study, "doctor", "clinician").pk})
    assert owners(study) == {}
    assert "Make public" in text_of(
        lead.post(page, {"configuration": birch.pk, "partner": acme.pk}, follow=True)
    )
    assert "birch" not in text_of(lead.get("/studies/pilot/publish/draft/"))
    chosen = {"scorer": judge.pk, "partner": acme.pk, "reason": "For you."}
    assert "birch" in text_of(lead.post("/studies/pilot/publish/", chosen | {"preview": 1}, follow=True))
    assert "for acme alone" in text_of(lead.post("/studies/pilot/publish/", chosen, follow=True))
    lead.post(page, {"release": birch.pk})
    assert owners(study) == {}


def test_a_partner_makes_and_revokes_only_their_own_tokens(study, client):
    acme = signed_in(member(study, "acme", "partner"))
    (secret,) = re.findall(r"<code>(cal_[^<]+)", text_of(acme.post(PARTNER, {"name": "Our dashboard"})))
    token, headers = Token.objects.get(), {"Authorization": f"Bearer {secret}"}
    assert token.scope == "partner" and secret not in str(Token.objects.values().get())
    assert secret not in text_of(acme.get(PARTNER))
    signed_in(member(study, "rival", "partner")).post(PARTNER, {"revoke": token.pk})
    assert client.get("/api/v1/snapshots/", headers=headers).status_code == 200
    acme.post(PARTNER, {"revoke": token.pk})
    assert client.get("/api/v1/snapshots/", headers=headers).status_code == 401
