"""The benchmark that crawls the site must be told of every route."""

from benchmarks.crawl_routes import BUTTONS, DOWNLOADS, LEFT_OUT, OWN_QUERY_LIMITS, SHOWS, unknown_routes


def test_the_crawl_knows_every_route_and_no_other():
    assert unknown_routes() == []


def test_each_route_is_either_measured_for_some_content_or_excused():
    assert len({*SHOWS, *BUTTONS, *LEFT_OUT}) == len(SHOWS) + len(BUTTONS) + len(LEFT_OUT)
    assert all(SHOWS.values())
    assert SHOWS.keys() >= DOWNLOADS | OWN_QUERY_LIMITS.keys()
