import re

import pytest
from django.apps import apps

from tests.shared_data import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_source_paths_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = page.parent / file if file else page
        assert linked.exists() and (not anchor or anchor in anchors_of(linked)), (file, anchor)
    for path in re.findall(r"`(\w+/[\w/.-]+\.py)`", text_of(page)):
        assert (CHECKOUT / path).is_file(), path


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


def test_each_line_of_the_diagrams_is_a_link_between_tables():
    links = {
        (field.related_model.__name__, "||" if field.one_to_one else "o{", model.__name__)
        for model in apps.get_models()
        for field in model._meta.fields
        if field.is_relation
    }
    drawn = re.findall(
        r"^ +(\w+) \|\|--(\S\S) (\w+) :", text_of(CHECKOUT / "docs/data-model.md"), re.MULTILINE
    )
    assert len(drawn) > 30
    assert set(drawn) - links == set()
