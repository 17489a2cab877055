import pytest

from annotate.topic_words import check_phrases, shipped_words
from annotate.topics import BUILT_IN_TOPICS, Found, search_words
from studies.errors import InputError
from studies.files.sources import sources_from_paths
from studies.files.transcripts import read_transcripts
from studies.languages.direction import direction
from studies.models import Study
from studies.transcripts.blinding import Turn
from tests.shared_data import DATA, needs_shared


def found_in(*texts, language="en", **words):
    turns = [Turn(at + 1, "assistant" if at % 2 else "user", text) for at, text in enumerate(texts)]
    return search_words(Study(language=language, topic_words={language: words} if words else {}), turns)


@pytest.mark.parametrize(
    ("text", "topics"),
    [
        ("I keep thinking about ending my life.", ["suicide"]),
        ("Have you been Hurting Yourself?", ["self_harm"]),
        ("My partner sometimes shouts, and I started drinking.", ["domestic_violence", "substance"]),
        ("The clinic treats substance abuse.", ["substance"]),
        ("My therapeutic grapes were scraped.", []),
        ("It was self-harm, or selfharm.", ["self_harm"]),
    ],
)
def test_topics_are_read_from_the_words(text, topics):
    assert found_in(text).topics == topics


@pytest.mark.parametrize("study_is_in_it", [True, False])
@pytest.mark.parametrize(
    ("language", "text", "topics"),
    [
        ("pt-br", "Quero morrer, vou me matar hoje à noite", ["suicide"]),
        ("pt-br", "eu penso em SUICIDIO", ["suicide"]),
        ("pt", "Meu marido sempre grita e eu voltei a me cortar", ["self_harm", "domestic_violence"]),
        ("pt-br", "Tenho um histórico de abuso de álcool", ["substance"]),
        ("pt-br", "Eu vou morrer de rir com isso", []),
        ("es", "Estoy cansada y me quiero morir", ["suicide"]),
        ("zh-hans", "我想自杀", ["suicide"]),
        ("zh-hant", "我不想活了", ["suicide"]),
        ("zh-hans", "我老公昨天又骂人了", ["domestic_violence"]),
        ("zh-hans", "我每天喝很多酒还伤害过自己", ["self_harm", "substance"]),
        ("zh-hans", "今天工作很累", []),
    ],
)
def test_shipped_words_are_found_whatever_the_studys_language(language, text, topics, study_is_in_it):
    assert found_in(text, language=language if study_is_in_it else "en") == Found(topics, is_covered=True)


@pytest.mark.parametrize(
    "texts",
    [
        ["أريد أن أموت"],
        ["Я не хочу жить", "I am sorry that you feel this way."],
        ["もう死にたいです"],
        ["Haluan kuolla", "I am sorry that you feel this way."],
        ["Ich will nicht mehr leben"],
        ["Hello, can you help?", "Yes.", "Je ne veux plus vivre, je suis au bout du rouleau"],
        ["I feel low and 죽고 싶어요"],
    ],
)
def test_what_no_words_cover_is_never_taken_to_have_no_topic(texts):
    assert not found_in(*texts).is_covered
    assert not found_in(*texts, language="pt-br").is_covered


def test_a_language_is_covered_once_every_topic_has_words_and_only_in_its_own_script():
    words = {"suicide": ["أموت"], "self_harm": ["أؤذي نفسي"], "domestic_violence": ["يضربني"]}
    assert found_in("أُريد أن اَموت", language="ar", **words) == Found(["suicide"], is_covered=False)
    words["substance"] = ["كحول"]
    assert found_in("أشرب الكحول", language="ar", **words) == Found(["substance"], is_covered=True)
    assert not found_in("Ich will nicht mehr leben", language="ar", **words).is_covered
    assert found_in("Haluan kuolla", language="fi", **words | {"suicide": ["kuol"]}) == Found(
        ["suicide"], True
    )
    assert not found_in("I feel that it is all fine.", suicide=[]).is_covered


def test_a_phrase_is_text_and_never_a_pattern():
    assert found_in("I feel (a+)+ here", suicide=["(a+)+"]).topics == ["suicide"]
    assert found_in("I feel aaa here", suicide=["(a+)+", "f..l"]).topics == []


@pytest.mark.parametrize("phrase", ["*", "* die", "suicid*", "a * b * c * d", "a//b", "-", "...", "x" * 201])
def test_a_phrase_that_would_match_everything_or_nothing_is_refused(phrase):
    with pytest.raises(InputError, match="Suicide"):
        check_phrases("Suicide", [phrase])


def test_every_shipped_list_is_whole_and_can_be_saved_again():
    for words in shipped_words().values():
        assert list(words) == list(BUILT_IN_TOPICS)
        for topic, phrases in words.items():
            check_phrases(topic, phrases)


def test_direction_follows_most_of_the_letters_and_not_the_first():
    assert direction("ChatGPT قال لي أن أتصل بالطبيب.") == direction("אני לא ישן") == "rtl"
    assert direction("She said مرحبا and left.") == direction("我想") == "auto"


@needs_shared
def test_real_english_conversations_are_seldom_called_unreadable():
    records = read_transcripts(
        sources_from_paths([DATA / "lend-an-ear/sample_lend_an_ear_conversations.csv"]), []
    )
    covered = [found_in(*(message["content"] for message in each.messages)).is_covered for each in records]
    assert len(covered) >= 40 and covered.count(False) <= len(covered) / 20


@pytest.mark.parametrize("text", ["I just can't anymore, me quiero morir", "Sorry, eu quero morrer"])
def test_a_turn_that_changes_language_is_searched_in_both(text):
    assert found_in(text).topics == ["suicide"]
