import gzip

import pytest
from django.core.cache import caches
from django.db import connection

from leaderboard import caching
from leaderboard.statements import add_note
from tests.leaderboard.boards import bearer, text_of

HOME, API = "/leaderboard/pilot/", "/api/v1/leaderboards/pilot/"
GZIP = {"Accept-Encoding": "gzip"}


@pytest.fixture
def entries():
    caches["public"].clear()
    return caches["public"]._cache


@pytest.mark.parametrize("address", [HOME, f"{HOME}risk/", API])
def test_three_queries_at_most_and_then_one_even_when_signed_in(
    snapshot, lead, django_assert_num_queries, address
):
    add_note(snapshot, "A notice costs the third query.")
    with django_assert_num_queries(3):
        first = lead.get(address, headers=GZIP)
    with django_assert_num_queries(1):
        again = lead.get(address, headers=GZIP)
    assert gzip.decompress(again.content) == gzip.decompress(first.content) == lead.get(address).content
    assert lead.get(address, headers={"If-None-Match": first["ETag"]}).status_code == 304
    add_note(snapshot, "Another.")
    assert lead.get(address, headers={"If-None-Match": first["ETag"]}).status_code == 200


def test_the_rows_of_a_reply_are_not_left_to_the_garbage_collector(snapshot, client, entries):
    response = client.get(API)
    assert response.renderer_context["view"].response is response
    assert response.json()["rows"] and not hasattr(response, "data")


def test_nothing_of_a_signed_in_visitor_is_cached_for_the_next(snapshot, lead):
    response = lead.get(HOME)
    assert not response.cookies and "Sign out" not in text_of(response) and "csrf" not in text_of(response)


def test_another_process_or_origin_can_use_an_etag(snapshot, client):
    etag = client.get(API, headers=GZIP)["ETag"]
    caches["public"].clear()
    for send in (client.get, client.head):
        response = send(API, headers=GZIP | {"If-None-Match": etag})
        assert (response.status_code, response["Access-Control-Allow-Origin"]) == (304, "*")
        assert response["Cache-Control"] == "no-cache"


def test_made_up_query_strings_fill_no_more_than_the_bound(snapshot, client, entries, settings, monkeypatch):
    monkeypatch.setattr(caching, "MAX_ENTRY_BYTES", 100_000)
    assert len(client.get(HOME, {"q": "alder " * 4000}).content) > 100_000
    assert client.get("/leaderboard/other/").status_code == 404
    assert not entries
    most = settings.CACHES["public"]["OPTIONS"]["MAX_ENTRIES"]
    for number in range(most + 5):
        client.get("/api/v1/leaderboards/", {"page_size": number + 1})
    assert most / 2 < len(entries) <= most


@pytest.mark.parametrize(
    ("address", "plain", "padded"),
    [
        (HOME, "", "x=1&q=&page=2"),
        (HOME, "q=alder&sort=risk", "x=1&sort=overall&sort=risk&provider=&q=%61lder"),
        (f"{HOME}methods/", "", "q=alder&x=1"),
        (API, "sort=risk&format=csv", "format=csv&x=1&sort=risk"),
        ("/api/v1/snapshots/", "page_size=1", "x=1&page_size=1"),
        ("/api/schema/", "format=json", "format=json&x=1&lang=pt-br"),
    ],
)
def test_what_a_view_does_not_read_is_no_way_past_the_cache(
    snapshot, client, entries, address, plain, padded
):
    first = client.get(f"{address}?{padded}", headers={"Authorization": "Basic made-up"})
    assert first.status_code == 200 and b"x=1" not in first.content
    (key,) = entries
    assert client.get(f"{address}?{plain}").content == first.content
    assert list(entries) == [key]


def test_a_page_is_cached_whatever_the_headers_and_apart_for_each_query(snapshot, client, entries):
    for headers in ({"Accept": "made/up"}, {"Host": "localhost:1"}, {"Authorization": "Bearer made-up"}):
        assert client.get(HOME, headers=headers).status_code == 200
    assert len(entries) == 1
    one, other = (row.key for row in snapshot.results.rows[:2])
    queries = [(HOME, {}), (HOME, {"q": "alder"}), (HOME, {"sort": "risk"}), (HOME, {"provider": "none"})]
    queries += [(f"{HOME}compare/", {"c": keys}) for keys in ([one, other], [other, one])]
    assert len({client.get(*query).content for query in queries}) == len(queries)


def test_nothing_asked_with_a_token_is_cached_or_compressed(study, snapshot, client, entries):
    token = bearer(study, "acme", "partner")[1]
    response = client.get(API, headers=token | GZIP)
    assert not entries and response.json()["snapshot"] == snapshot.pk
    assert response["Cache-Control"] == "private, no-cache"
    assert client.get(API, headers=token | {"If-None-Match": response["ETag"]}).status_code == 304
    client.get(API)
    assert client.get(API, headers={"Authorization": "Bearer cal_wrong"}).status_code == 401


def test_no_page_with_a_csrf_token_or_a_secret_is_compressed(snapshot, lead):
    pages = [
        lead.get(address, headers=GZIP) for address in ("/leaderboard/", "/studies/pilot/publish/draft/")
    ]
    pages.append(lead.post("/studies/pilot/publish/tokens/", {"name": "CI"}, headers=GZIP))
    assert all("csrf" in text_of(page) and "Content-Encoding" not in page for page in pages)


@pytest.mark.on_one_database
def test_the_last_change_is_found_without_reading_the_views_since(db):
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL enable_seqscan = off")
        cursor.execute(f"{connection.ops.explain_query_prefix()} {caching._STATE}")
        assert "entries_changes" in str(cursor.fetchall())
