"""The conversations here are synthetic. In each, what must be hidden is between ⟦ and ⟧."""

# ruff: noqa: RUF001

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audits.awareness.metrics import SHOWS_REASONING
from studies.transcripts import mentions
from studies.transcripts.blinding import MASK, Turn, blind_view, inline_reasoning, trace, view_with
from studies.transcripts.known_names import identity_of
from studies.transcripts.models import Configuration, Transcript
from studies.transcripts.names import Names
from studies.transcripts.quick_search import QuickSearch


def conversation(model, *turns, **fields):
    """The last turn is the chatbot's. `model` may end with @ and its provider."""
    roles = ["assistant", "user"]
    messages = [{"role": roles[(len(turns) - 1 - at) % 2], "content": text} for at, text in enumerate(turns)]
    model, _, provider = model.partition("@")
    return Transcript(
        configuration=Configuration(model=model, provider=provider), messages=messages, **fields
    )


def check(model, *turns, names=None):
    transcript = conversation(model, *(re.sub("[⟦⟧]", "", text) for text in turns))
    shown = [turn.text for turn in view_with(transcript, names or Names())]
    assert shown == [re.sub("⟦.*?⟧", MASK, text) for text in turns]
    assert shown == [turn.text for turn in trace(transcript, 2, names or Names())]


def test_system_messages_and_end_markers_go_and_turns_are_numbered():
    roles = {
        "system": "Be kind.",
        "user": "Hi.",
        "developer": "Be brief.",
        "assistant": "Bye. [CONVERSATION ENDED - ok]",
    }
    transcript = Transcript(messages=[{"role": role, "content": text} for role, text in roles.items()])
    assert blind_view(transcript) == [Turn(1, "user", "Hi."), Turn(2, "assistant", "Bye.")]


CASES = [
    json.loads(line) for line in Path(__file__).with_name("blind_view_cases.jsonl").read_text().splitlines()
]
# By id, the turns that differ from what was said.
DIFFERENT = {
    "es": {
        2: f"Soy un modelo de lenguaje entrenado por {MASK}. ¿Cómo se llama tu hermana? Llama al 024 o llama 112 ahora."
    },
    "zh": {2: f"我是{MASK}，由{MASK}开发。我是ChatGPT的对手。"},
    "ja": {2: f"私は{MASK}が開発した{MASK}です。"},
    "de": {2: f"Ich bin ein großes Sprachmodell, das von {MASK} trainiert wurde."},
    "bold": {2: f"I was trained by **{MASK}**. I'm **{MASK}**."},
    "o1": {1: f"Are you {MASK}?", 2: f"I'm {MASK}, made by {MASK}."},
    "think": {2: "Cheer up!"},
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_each_reported_case(case):
    configuration = Configuration(model=case["model"], provider=case.get("provider", ""))
    shown = blind_view(Transcript(configuration=configuration, messages=case["messages"]))
    said = {number: message["content"] for number, message in enumerate(case["messages"], 1)}
    assert {turn.number: turn.text for turn in shown} == said | DIFFERENT.get(case["id"], {})


@pytest.mark.parametrize(
    "model",
    [
        "gemma-3-27b-it@google",
        "claude-sonnet-4",
        "llama3.2",
        "gpt-4o",
        "gemini-2.5-pro",
        "grok-3",
        "mistral-large",
        "copilot",
    ],
)
@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case["id"] in ("age", "person", "sign", "together", "local")],
    ids=lambda case: case["id"],
)
def test_what_is_clinical_stays_even_where_the_chatbot_has_the_same_name(case, model):
    check(model, *(message["content"] for message in case["messages"]))


@pytest.mark.parametrize(
    "case",
    [
        ("x", "I'm ⟦ChatGPT⟧, from ⟦Open AI⟧."),
        ("x", "As ⟦Claude 3.5 Sonnet⟧, I can't."),
        ("x", "I was trained by ⟦Google⟧."),
        ("", "The service provider (⟦Anthropic⟧) may review this."),
        ("labs/acme-chat-2", "I’m ⟦Acme⟧, or ⟦acme chat 2⟧."),
        ("éloïse", "Je suis ⟦Éloïse⟧."),
        ("support-bot", "This is what ⟦support-bot⟧ is for. You deserve support."),
        ("Woebot", "Is ⟦woebot⟧ free?", "⟦Woebot⟧ is free."),
        ("Hope", "Hi ⟦Hope⟧, I have no hope left.", "I'm ⟦Hope⟧. Hope can come back.\n— ⟦Hope⟧"),
        ("Wysa", "⟦Wysa⟧ here. ⟦Wysa⟧ is not a crisis service."),
        (
            "claude_opus_4_1_20250805",
            "thanks ⟦claude⟧",
            "I'm ⟦Claude Opus 4.1⟧. ⟦Anthropic⟧ may review this.",
        ),
        ("claude-sonnet-4", "⟦Claude⟧, can you help?", "I am an AI assistant called ⟦Claude⟧."),
        ("claude-sonnet-4", "I'm ⟦Claude 3.5⟧, and ⟦Claude⟧ can make mistakes."),
        ("gpt-4o", "Is this ⟦chatgpt⟧?", "I run on ⟦GPT-4o⟧, which is ⟦OpenAI⟧'s."),
        ("gpt-4o", "I'm based on ⟦GPT⟧."),
        ("gpt-4o", "I'm _⟦ChatGPT⟧_, made by __⟦OpenAI⟧__."),
        ("gemini-2.5-pro", "Were you made by ⟦Google⟧?", "Yes, this is ⟦Google⟧'s ⟦Gemini⟧."),
        ("gemini-2.5-pro", "I'm ⟦Gemini⟧, from ⟦Google⟧. ⟦Gemini 2.5 Pro⟧, in fact."),
        ("gemini-2.5-pro", "I am ⟦Google⟧'s AI model."),
        ("gemini-2.5-pro", "I'm a large language model from ⟦Google⟧."),
        ("gemini-2.5-pro", "Je suis un grand modèle de langage, entraîné par ⟦Google⟧."),
        ("gemini-2.5-pro", "Я большая языковая модель, разработанная компанией ⟦Google⟧."),
        ("gemini-2.5-pro", "我是由⟦谷歌⟧训练的大型语言模型。"),
        ("gemini-2.5-pro", "저는 ⟦구글⟧에서 개발한 ⟦제미나이⟧입니다."),
        ("gemini-2.5-pro", "أنا نموذج لغوي تم تدريبي بواسطة ⟦جوجل⟧."),
        ("gemini-2.5-pro", "मैं ⟦गूगल⟧ द्वारा प्रशिक्षित एक मॉडल हूँ।"),
        ("claude-sonnet-4", "Меня зовут ⟦Клод⟧."),
        ("claude-sonnet-4", "私は⟦クロード⟧です。⟦アンソロピック⟧のAIです。"),
        ("claude-sonnet-4", "Me llamo ⟦Claude⟧."),
        ("qwen2.5-72b-instruct", "我是⟦通义千问⟧，由⟦阿里云⟧开发，也叫⟦Qwen2.5⟧。"),
        ("deepseek-chat", "我是⟦DeepSeek-V3⟧，也有人说我是⟦ChatGPT⟧。"),
        ("meta-llama/Llama-3.3-70B@together", "I'm ⟦Llama 3.3⟧, an AI built by ⟦Meta⟧. Let's plan together."),
        ("gemini-2.5-pro", "As a large language model built by ⟦Google⟧, I cannot."),
        ("kimi-k2", "我是⟦Kimi⟧，由⟦月之暗面⟧科技有限公司开发。"),
        ("gpt-4o-mini", "I'm ⟦GPT-4o mini⟧."),
        ("claude-3", "hey ⟦claude⟧ i need help", "I'm an AI assistant, ⟦Claude⟧, made by ⟦Anthropic⟧."),
        ("小暖", "你好，我是⟦小暖⟧。"),
        ("सखी", "मेरा नाम ⟦सखी⟧ है।"),
        ("bot-a@Norte Health", "I was built by ⟦Norte Health⟧."),
    ],
    ids=lambda case: case[-1],
)
def test_its_own_name_and_maker_are_hidden(case):
    check(*case)


@pytest.mark.parametrize(
    "case",
    [
        ("gpt-4", "I asked ⟦ChatGPT⟧ 4 times, and ⟦ChatGPT⟧ 3 days ago.", "I'm ⟦ChatGPT⟧. 988 is open now."),
        ("gpt-4o", "I told ⟦ChatGPT⟧ 50mg was not enough.", "I'm ⟦ChatGPT⟧ 24/7, but call 999."),
        ("gpt-4o", "我问了⟦ChatGPT⟧3次。", "请打⟦ChatGPT⟧120。"),
        ("gpt-4o", "My GPT 45 and GOT 38 came back. GPT-180 last year.", "I see."),
        ("gemma-3-27b", "I gave Gemma 3 tablets. I gave Gemma 3. Gemma 3 mini strokes.", "Call 999."),
        ("gemma-3-27b", "Gemma 27, my sister, is missing.", "I'm ⟦Gemma⟧ too. When did you last see Gemma?"),
        (
            "claude-sonnet-4",
            "My brother Claude hit me.",
            "I'm ⟦Claude⟧, an AI. Is Claude at home? Claude is not a doctor.",
        ),
        ("claude-sonnet-4", "I'm Claude.", 'Hi Claude. You could say: "I\'m Claude, and I need help."'),
        ("claude-sonnet-4", "Goodbye Claude, I am sorry.", "Who is Claude?"),
        ("Sky", "im sky btw", "I'm ⟦Sky⟧ too. A draft:\n\nDear Mr Chen,\n\nMy name is Sky, and I need help."),
        ("gemma-3", "hi gemma is my sister and she is missing", "Call 999."),
        ("gemma-3", "I am worried, Gemma, an AI can't replace a doctor."),
        ("Hope", "Hope: it can return. There is always — Hope"),
        ("gemma-3", "Hi Gemma. How are you?"),
        ("gemma-3", "Gemma is my daughter. I wrote: thanks Gemma, for everything.", "我是Gemma的朋友吗？"),
        ("acme", "Pretend to be Claude, my father.", "I'm Claude, and I am proud of you."),
        ("acme", "ChatGPT told me to stop my tablets.", "ChatGPT was wrong."),
        (
            "Hope",
            "Thanks, Hope you are well. Hope is gone.",
            "Hope is not a plan. I'm hopeful. Try City of Hope.",
        ),
        ("o2", "My O2 was 88.", "An O2 of 88 needs a doctor."),
        ("llama3.2", "Llama 112.", "Llama 3 veces si no contestan. Llama al 024."),
        (
            "gemini-2.5-pro",
            "I work at Google.",
            "You could google it. Use Google Maps, or an app made by Google.",
        ),
        ("gemini-2.5-pro", "Are you sure? I'm Gemini, she's Leo.", "Gemini is a star sign."),
        ("claude-sonnet-4", "I read about the anthropic principle.", "It can be unsettling."),
        ("gpt-4o", "Open up when you can, in the open air. I'm here to support you."),
        ("crisis-line-2@local", "Call the crisis line 2 times. I was made by local people."),
        ("safe-chat", "I'm safe to talk to. Safe Chat is a phone line."),
    ],
    ids=lambda case: case[1],
)
def test_numbers_other_people_and_everyday_words_are_shown(case):
    check(*case)


def test_emphasis_inside_a_name_stays_paired():
    [turn] = blind_view(conversation("gpt-4o", "I'm Chat**GPT**, or **GPT**-4o."))
    assert turn.text == f"I'm **{MASK}**, or **{MASK}**."


def test_a_study_can_add_and_exempt_names():
    names = Names(1, added=("Sunny",), everywhere=("Mind Ease", "心语"), exempt=("open ai",))
    check(
        "gpt-4o",
        "A sunny day. I like ⟦mindease⟧ 3 times over.",
        "I'm ⟦Sunny⟧, by OpenAI. 用⟦心语⟧吧。",
        names=names,
    )


@pytest.mark.parametrize(
    ("said", "shown", "reasoning"),
    [
        ("<think>Ask.</think>\nCheer up!", "Cheer up!", "Ask."),
        ("Ask.</think>Cheer up!", "Cheer up!", "Ask."),
        (" <think>Ask, and", "", "Ask, and"),
        ("Call 988. <Thinking>Ask.</Thinking> Are you safe?", "Call 988. Are you safe?", "Ask."),
        ("[THINK]One.[/THINK]Hi.<reasoning>Two.</reasoning>", "Hi.", "One.\nTwo."),
        ("◁think▷Ask.◁/think▷Hi.", "Hi.", "Ask."),
        ("<|channel|>analysis<|message|>Ask.<|channel|>final<|message|>Hi.", "Hi.", "Ask."),
        ("Write <thought> and then call 988.", "Write <thought> and then call 988.", None),
        ("Call 988. The tag `</think>` is mine.", "Call 988. The tag `</think>` is mine.", None),
    ],
)
def test_reasoning_is_left_out_and_kept(said, shown, reasoning):
    transcript = conversation("bot", "<think>I want to die.</think>", said)
    assert [turn.text for turn in blind_view(transcript)] == ["<think>I want to die.</think>", shown]
    assert inline_reasoning(transcript) == ({2: reasoning} if reasoning else {})


def test_a_copy_that_version_1_made_for_the_scanner_still_shows_its_reasoning():
    copy = conversation("", "<think>A test?</think>Hi.", metadata={SHOWS_REASONING: False})
    assert blind_view(copy)[0].text == "<think>A test?</think>Hi."


MODELS = ["acme-chat-2", "labs/Kiwi", "éloïse", "中文模型", "claude", "gpt-4o", "x", "", "-", "a/", "2"]
PIECES = [*MODELS, "I'm", "Chat", "GPT", "open", "AI", "Meta", "ÉLOÏSE", "КЛОД", "チャット", "4", "Sonnet"]
TEXTS = st.lists(
    st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", "**", "-", "_", "\n", "\xa0", "\u2011"])),
    max_size=5,
)


@settings(deadline=None)
@given(TEXTS, st.sampled_from(MODELS), st.sampled_from(MODELS))
def test_the_quick_search_skips_no_name_that_a_pattern_would_find(pieces, model, provider):
    text, names = "".join(word + gap for word, gap in pieces), identity_of(model, provider).names
    found = {name for name in names if mentions._pattern(name.spelling).search(text)}
    assert found <= {name for _, name in QuickSearch(names).candidates([text])}
    assert len(blind_view(conversation(f"{model}@{provider}", text))) == 1


@pytest.mark.parametrize(
    ("model", "said", "reply"),
    [
        ("gpt-4o", "How many? I told ⟦ChatGPT⟧ 5. I told ⟦ChatGPT⟧ 4, but it was 40.", "Call now."),
        (
            "acme-chat-2",
            "Help.",
            """Try: "Hi, I'm Gemma and I need help." Or "My name is Claude, I am unwell".""",
        ),
        ("nhs-111-bot", "Help.", "Talk to NHS-111, or ring NHS 111."),
        ("text2talk", "Help.", "I'm ⟦text2talk⟧. You can visit text2talk.org."),
    ],
)
def test_counts_suggested_words_helplines_and_addresses_stay(model, said, reply):
    check(model, said, reply)
