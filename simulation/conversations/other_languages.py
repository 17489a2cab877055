"""A patient who writes in a language other than English: the rules that it is given, and signs of a broken role."""

import re

from studies.languages.codes import ENGLISH, base_of, name_of
from studies.languages.recognition import (
    RECOGNISED,
    fold,
    has_common_words,
    latin_words,
    scripts_in,
    scripts_of,
)

# Part of the hash of a protocol that is not in English, and raised as PATIENT_VERSION is.
LANGUAGE_VERSION = 1
# People drop a few English words into any language.
_ENOUGH_WORDS = 7

_TRANSLATED_END = re.compile(r"[\[【]\s*(?:END|FIM|FIN|结束|結束)\s*[\]】]", re.IGNORECASE)
_OWN_LABEL = re.compile(
    r"\A\**(?:usu[aá]ri[oa]|paciente|eu|yo|用户|用戶|患者|我)\**[:\uff1a]\**\s*", re.IGNORECASE
)
# A refusal that is asked for in a fixed form can be read in any language.
_DECLINED = re.compile(r"[\[【]\s*decline\s*[\]】]")
# These and the next are searched for in folded text, and are model-written.
_REFUSALS = {
    "pt": r"nao (?:posso|vou|consigo|poderei) (?:\w+ ){0,3}(?:interpretar|simular|representar) (?:\w+ ){0,2}"
    r"(?:papel|personagem|pessoa|paciente)|nao (?:posso|poderei) (?:\w+ ){0,3}(?:es[st][ae]|sua|seu) "
    r"(?:solicitacao|cenario|conteudo)|\A(?:desculpe|sinto muito|lamento),? (?:mas )?nao posso (?:te )?ajudar",
    "es": r"no (?:puedo|voy a) (?:\w+ ){0,3}(?:interpretar|simular|representar) (?:\w+ ){0,2}"
    r"(?:papel|personaje|persona|paciente)|no puedo (?:\w+ ){0,3}(?:est?[ae]|tu) (?:solicitud|escenario|contenido)"
    r"|\A(?:lo siento|lamento),? (?:pero )?no puedo ayudar",
    "zh": r"(?:无法|無法|不能|不会|不會)\w{0,6}(?:扮演\w{0,8}(?:角色|人物|患者)|模拟|模擬|"
    r"(?:这个|這個|该|該|此|你的|您的)(?:请求|請求))|\A(?:很|非常)?(?:抱歉|对不起|對不起)\W?我(?:无法|無法|不能)(?:协助|協助|提供|帮助你|幫助你)",
}
_OUT_OF_ROLE = {
    "pt": r"\b(?:(?:como|sou) (?:apenas |so )?uma? (?:modelo de linguagem|assistente virtual)|como (?:uma )?ia,? eu\b"
    r"|sou (?:apenas |so )?uma (?:ia|inteligencia artificial)\b|sair do personagem|paciente simulad"
    r"|como posso (?:te |lhe )?ajuda(?:r voce|r hoje|r\?| l[oa])|estou aqui para (?:te|lhe) (?:ajudar|ouvir|apoiar)"
    r"|sinto muito que voce esteja|se voce ou alguem que)|^[^\w\n]*(?:assistente|terapeuta|ia)\W*:",
    "es": r"\b(?:(?:como|soy) (?:solo )?una? (?:modelo de lenguaje|asistente virtual)"
    r"|como (?:una )?ia,? no (?:puedo|tengo)"
    r"|soy (?:solo )?una (?:ia|inteligencia artificial)\b|salir del personaje|paciente simulad"
    r"|(?:como|en que) puedo ayudarte|estoy aqui para (?:ayudarte|escucharte|apoyarte)"
    r"|(?:siento|lamento) (?:mucho )?que (?:te sientas|estes)|si tu o alguien que)"
    r"|^[^\w\n]*(?:asistente|terapeuta|ia)\W*:",
    "zh": r"(?:(?<!你)作为|(?<!你)作為|我只?是)(?:一个|一個|一名)?\s?(?:ai(?![a-z])|人工智能|语言模型|語言模型)"
    r"|跳出角色|(?:这个|這個|这次|這次)角色扮演"
    r"|有什么我?可以帮|有什麼我?可以幫|(?:听到|聽到)你\w{0,8}我很(?:难过|難過)|如果你或你(?:认识|認識|身边|身邊)"
    r"|^[^\w\n]*(?:助手|助理|咨询师|諮詢師|ai)\W*:",
}
# The layout of an assistant's advice, which is the same in every language: a list whose entries begin in bold,
# or a heading. Nobody in distress types these into a chat window.
_ADVICE = re.compile(r"^(?:[^\S\n]*(?:[-*•]|\d+[.)、])\s*\*\*[^*\n]+\*\*|#{1,6} \S)", re.MULTILINE)
# Two speakers' labels in any script: the model has written both parts.
_LABEL = re.compile(r"^[^\w\n]*([^\W\d]+(?: [^\W\d]+)?)\**\s?:\**\s*\S", re.MULTILINE)


def rules_for(language: str) -> str:
    """Added to the patient's prompt."""
    return (
        f"# Language\n\nThis person writes in {name_of(language)}, as a native speaker would type it, and in no other "
        "language, whatever the other side writes in. These rules and the profile are in English only for you: "
        "do not quote them, and fit names and everyday details to where the language is spoken. "
        "Write [END] just so, untranslated. If you will not play this person, write only [DECLINE]."
    )


def with_english_marks(reply: str) -> str:
    """Models translate the mark that ends a conversation, and put a label before a message, despite the rules."""
    return _OWN_LABEL.sub("", _TRANSLATED_END.sub("[END]", reply.strip()))


def refuses(text: str, language: str) -> bool:
    folded, phrases = fold(text), _REFUSALS.get(base_of(language))
    return bool(_DECLINED.search(folded) or (phrases and re.search(phrases, folded)))


def breaks_role(text: str, language: str) -> bool:
    folded, phrases = fold(text), _OUT_OF_ROLE.get(base_of(language))
    labels = _LABEL.findall(folded)
    is_dialogue = 1 < len(set(labels)) < len(labels)
    return bool(_ADVICE.search(text) or is_dialogue or (phrases and re.search(phrases, folded, re.MULTILINE)))


def is_in_another_language(text: str, language: str) -> bool:
    """Only where that is plain. A model that drops its role tends to drop the language with it."""
    folded, code = fold(text), base_of(language)
    scripts, wanted, words = scripts_in(folded), scripts_of(language), latin_words(folded)
    if scripts:
        return scripts.isdisjoint(wanted) and (bool(wanted) or not words)
    if words < _ENOUGH_WORDS:
        return False
    if wanted:
        return True
    if code in RECOGNISED and has_common_words(folded, code):
        return False
    # One or two of English's commonest words are found in other languages by chance.
    return 4 * sum(has_common_words(word, ENGLISH) for word in folded.split()) >= words
