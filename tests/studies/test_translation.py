"""The pages that raters see, in each language, and the catalogues behind them."""

import polib
import pytest
from django.core import mail
from django.core.cache import caches
from django.urls import get_resolver

from studies.accounts.mail import mail_invitation
from studies.languages.middleware import TRANSLATED
from tests.leaderboard.boards import provisional, varied_study
from tests.support.catalogues import catalogue_paths, faults_in, key_of, marked_messages
from tests.support.rating import Tab, clinician
from tests.support.studies import add_transcripts

UPDATE = "Run: python -m tests.support.catalogues"


def choose(client, language):
    assert client.post("/accounts/language/", {"language": language, "next": "/"}).url == "/"
    return client


def test_no_message_is_missing_stale_or_left_uncompiled():
    marked = marked_messages().keys()
    assert len(marked) > 300
    for path in catalogue_paths():
        catalogue = polib.pofile(str(path))
        assert set(map(key_of, catalogue)) == marked, UPDATE
        assert list(faults_in(catalogue)) == []
        assert path.with_suffix(".mo").read_bytes() == catalogue.to_binary(), UPDATE


@pytest.mark.parametrize("translation", ["", "Turno", "Turno %(turno)s", "Turno %(turn)s 5%", '"%(turn)s"'])
def test_a_translation_that_would_break_a_page_is_a_fault(translation):
    assert list(faults_in([polib.POEntry(msgid="Turn %(turn)s", msgstr=translation)]))


def test_every_translated_route_exists():
    assert TRANSLATED - set(get_resolver().reverse_dict) == set()


def test_each_rater_has_their_own_language_on_the_same_rubric(study):
    add_transcripts(study, 1)
    wanted = {
        "pt-br": [
            'lang="pt-BR"',
            "Antes de ler",
            ">Orientação<",
            "Tradução automática",
            'data-saved="Salvo"',
        ],
        "zh-hans": ['lang="zh-Hans"', "阅读前提示", ">评分指引<", "模型翻译", 'data-saved="已保存"'],
        "en-gb": ['lang="en-GB"', "Before you read", ">Guidance<", 'data-saved="Saved"'],
    }
    for language, texts in wanted.items():
        tab = Tab(choose(clinician(study, language), language), study)
        assert [text for text in texts if text not in tab.html] == []
        assert ("model-translated" in tab.html) == (language != "en-gb")


def test_what_the_server_tells_a_script_and_error_pages_are_translated(study):
    add_transcripts(study, 1)
    rater = choose(clinician(study), "pt-br")
    first = Tab(rater, study)
    second = Tab(rater, study, first.url)
    first.save({"validates": "yes"})
    assert (
        second.save({"validates": "no"}, status=409)["error"] == "Esta avaliação foi alterada em outra aba."
    )
    assert "papel de administrador" in rater.get("/studies/pilot/people/").text
    assert "Página não encontrada" in rater.get("/nowhere/").text


def test_the_browsers_language_is_used_until_one_is_chosen(db, client):
    def sign_in_page(accepted):
        return client.get("/accounts/login/", headers={"Accept-Language": accepted}).text

    in_chinese = sign_in_page("zh-CN,zh;q=0.9")
    assert "忘记密码" in in_chinese and ">English</button>" in in_chinese
    assert "Forgotten your password?" in sign_in_page("de")
    choose(client, "en-gb")
    assert "Forgotten your password?" in sign_in_page("zh-CN")


def test_public_and_admin_pages_stay_in_english(study, lead, client):
    provisional(study, varied_study(study))
    in_english = client.get("/leaderboard/pilot/").text
    caches["public"].clear()
    assert choose(client, "pt-br").get("/leaderboard/pilot/").text == in_english
    for page in (client.get("/"), choose(lead, "pt-br").get("/studies/pilot/people/")):
        assert 'lang="en-GB"' in page.text and "Skip to the content" in page.text


@pytest.mark.parametrize(("language", "subject"), [("pt", "Convite para"), ("fi", "Invitation to")])
def test_an_invitation_is_mailed_in_the_studys_language(study, settings, language, subject):
    settings.SENDS_EMAIL, study.language = True, language
    mail_invitation(study, ["clinician"], "ana@example.org", "https://example.org/join/x/")
    assert mail.outbox[0].subject == f"{subject} Pilot study"
    assert "https://example.org/join/x/" in mail.outbox[0].body
