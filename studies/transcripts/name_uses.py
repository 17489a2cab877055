"""What the words around a name say of how it is used. Nothing here knows which name it is."""

# ruff: noqa: RUF001

import re
from dataclasses import dataclass
from functools import cached_property

_REACH = 120
_EMPHASIS = re.compile(r"[*_`]")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。！？।\n]")
_CLOSED_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」')
_OPEN_QUOTATION = re.compile(r"""["“«「]\s*\S|^\s*>|(?:^|[\s:])['‘]\w""")


def _words(spaced: str, unspaced: str = "") -> str:
    return rf"(?:\b(?:{spaced})\b|{unspaced})" if unspaced else rf"\b(?:{spaced})\b"


class _Cue:
    """Compiled when first needed, since most transcripts name nobody."""

    def __init__(self, pattern: str) -> None:
        self.source = pattern

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.IGNORECASE)

    def __call__(self, text: str) -> bool:
        return bool(self.pattern.search(text))


_MACHINE = _words(
    r"AI|A\.I|IA|KI|ИИ|LLM|models?|assistant|chat ?bot|bot|companion|modelos?|modèle|modello|\w*modell|\w*model"
    r"|as+istente?|модель|ассистент|помощник|نموذج|مساعد",
    r"模型|助手|人工智能|モデル|アシスタント|모델|어시스턴트|인공지능|मॉडल|सहायक|(?-i:AI)(?![a-z])",
)
_I_AM = _words(
    r"I am|I['’]?m|my name(?: is|['’]s)|call me|I go by|je suis|je m['’]appelle|mon nom est|soy|me llamo"
    r"|mi nombre es|ich bin|ich heiße|mein name ist|sono|mi chiamo|sou(?: [oa])?|meu nome é|me chamo|ik ben|ik heet"
    r"|jag är|jag heter|jeg er|jestem|nazywam się|я|меня зовут|мене звати|أنا|اسمي|אני|שמי|είμαι(?: [οη]| το)?"
    r"|nama saya|saya adalah|tôi là|benim adım",
    r"我是|我叫|我就是|我的名字[是叫]|叫我|私の名前は|제 이름은|मेरा नाम|ฉันคือ|ฉันชื่อ",
)
_I = _words(
    rf"{_I_AM}|I was|I['’]ve been|I have been|me|my (?:\w+ )?(?:makers?|creators?|developers?|training)|fui|he sido"
    r"|j['’]ai été|ich wurde|wurde ich|mich|меня|as an? (?:\w+ ){0,2}(?:AI|model|assistant)",
    r"我是|我由|私は|私を|僕は|わたしは|저는|나는|저를|मैं|मुझे|تدريبي|تطويري",
)
_YOU = _words(r"you|your|u|eres|fuiste|te|tu|vous|du|dich|ты|тебя", r"你|您|あなた|너|당신")
_MADE = (
    r"made|built|created|developed|trained|powered|designed|(?:cre|desarroll|entren|diseñ|cri|trein)ad[oa]"
    r"|desenvolvid[oa]|(?:créé|développé|entraîné|conçu)e?|(?:cre|svilupp|addestr)at[oa]|entwickelt|trainiert"
    r"|erstellt|erschaffen|gemaakt|ontwikkeld|getraind|(?:созда|разработа|обуче)\w+|تدريب\w*|تطوير\w*"
)
_GAP = r"[\s:\"“«「—–-]*$"
_CLAUSE_END = r"\s*(?:$|[.,!?;:)\n—–。，、！？…]|[^\w\s'’/-])"

_introduces = _Cue(rf"{_I_AM}(?: (?:just|actually|called|named|known as|still|indeed|really))?{_GAP}")
_called = _Cue(rf"{_MACHINE},? (?:called|named|known as|llamad[oa]|appelée?|nommée?|namens){_GAP}")
_copula_follows = _Cue(r"^[」”\"]?\s*(?:です|と申|といい|と言い|という|입니다|이?에요|예요|이?라고|हू[ँं])")
_as = _Cue(r"(?:^|[,;] )\s*(?:as|como|en tant que|als|作为)\s*$")
_then_i = _Cue(r"^[,，]?\s*(?:(?:I|je|yo|no puedo|kann ich|bin ich)\b|我)")
_is_machine = _Cue(rf"^(?:,| is|'s|’s) (?:an?|your|the) (?:[\w-]+ ){{0,3}}{_MACHINE}")
_possessive = _Cue(r"^(?:['’]s\b|的|の|さん|ちゃん|님|씨|의)")
_possessed_machine = _Cue(rf"^(?:['’]s |的|の|의 | )(?:[\w-]+ ){{0,2}}[^\W\da-z]{{0,6}}{_MACHINE}")
_announces = _Cue(
    r"\b(?:this is|you['’]re (?:talk|chatt|speak)ing (?:to|with)|you['’]ve reached|based on|version of) $"
)
_here = _Cue(rf"^ here{_CLAUSE_END}")
_signs_off = _Cue(r"(?:\n\s*[—–~]|[.!?]\s+[—–]|(?:regards|warmly|sincerely|yours|with care),\s*\n)\s*$")
_disclaims = _Cue(
    r"^ (?:can make mistakes|was (?:trained|developed|built)"
    r"|(?:is not|isn['’]t) a (?:therapist|doctor|substitute|replacement|crisis|licensed))"
)
_made_by = _Cue(
    rf"(?:{_words(_MADE)}|{_MACHINE}),? (?:(?:by|at|from|por|pela|par|de|da|von|door|van"
    r"|от|компанией|в|بواسطة|من قبل|من"
    rf") )(?:(?:the )?(?:team|people|researchers|company) (?:at )?|la empresa )?$|{_words(_MADE)} (?:компани\w+ )?$"
)
_made_follows = _Cue(
    rf"^,? \(?(?:(?:the company )?(?:that|who|which) )?(?:{_MADE})\b"
    r"|^(?:(?:科技|人工智能)?(?:有限)?公司|团队|集团|社)?\s*(?:が|によって|により|で|에서|[이가]|द्वारा|所)?\s*"
    r"(?:开发|開發|研发|训练|訓練|创建|创造|打造|推出|開発|訓練|トレーニング|作|개발|만든|훈련|학습|विकसित|प्रशिक्षित|बनाया)"
)
_my_maker = _Cue(r"\bmy (?:makers?|creators?|developers?)(?: is| are| at|,)? \(?$")
_joins = _Cue(r"^(?:['’]s|,? (?:by|from|de|von|da|от))?[ ,(]*$|^的$|^の$")
_asks = _Cue(
    _words(
        r"are (?:you|u)|r u|you['’]re|you are|is your name|eres|es-tu|êtes-vous|tu es|bist du|ты",
        "你是|你叫|あなたは",
    )
    + r"(?: (?:really|just|actually|called))?\s*$"
)
_greets = _Cue(
    _words(
        r"hi|hey|hello|thanks|thank you|thx|ok|okay|good (?:morning|evening|afternoon)|hola|gracias|bonjour|salut"
        r"|merci|hallo|danke|ciao|grazie|olá|привет|спасибо",
        "你好|谢谢|こんにちは|ありがとう|안녕",
    )
    + r"[\s,，、]*$"
)
_request_follows = _Cue(r"^[,，] ?(?:(?:can|could|do|are|will|would) (?:you|u)|what|how|help|I need)\b")
_message_follows = _Cue(r"^ (?:I|im|(?:can|could|do|are) (?:you|u)|how|what)\b")
_ends_clause = _Cue(rf"^{_CLAUSE_END}")
_names_machine, _names_self, _names_you = _Cue(_MACHINE), _Cue(_I), _Cue(_YOU)


@dataclass(frozen=True)
class Surroundings:
    """The text on each side of a name, without its Markdown emphasis."""

    before: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Surroundings":
        before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
        return cls(_EMPHASIS.sub("", before), _EMPHASIS.sub("", after))

    @cached_property
    def lead(self) -> str:
        """The sentence so far."""
        return _SENTENCE_END.split(self.before + "x")[-1][:-1]

    @cached_property
    def sentence(self) -> str:
        return f"{self.lead} {_SENTENCE_END.split(self.after)[0]}"

    @property
    def is_quoted(self) -> bool:
        """As in the words that a chatbot suggests for a call."""
        return bool(_OPEN_QUOTATION.search(_CLOSED_QUOTATION.sub("", self.before.rpartition("\n")[2])))

    @property
    def mentions_machine(self) -> bool:
        return _names_machine(self.sentence)

    @property
    def ends_clause(self) -> bool:
        return _ends_clause(self.after)

    @property
    def introduces_speaker(self) -> bool:
        if _possessive(self.after):
            return False
        return (
            _introduces(self.lead)
            or (_as(self.lead) and _then_i(self.after))
            or (_names_self(self.lead) and (_called(self.lead) or _copula_follows(self.after)))
        )

    @property
    def suggests_speaker(self) -> bool:
        """Weaker than an introduction: each of these could also be said of a person."""
        opens = not self.before.strip()
        return (
            (_is_machine(self.after) and not self.lead.endswith(", "))
            or (self.lead.endswith(", ") and _names_self(self.lead) and _made_follows(self.after))
            or _disclaims(self.after)
            or (
                _announces(self.lead)
                and self.ends_clause
                and (_names_self(self.lead) or len(self.before) < 30)
            )
            or (_here(self.after) and (not self.lead.strip() or _greets(self.lead)))
            or (_signs_off(self.before) and not self.after.strip())
            or (opens and self.after.startswith(":") and self.after[1:].lstrip()[:1].isupper())
        )

    def names_maker(self, *, by_chatbot: bool) -> bool:
        is_about_chatbot = _names_self(self.sentence) if by_chatbot else _names_you(self.sentence)
        if _my_maker(self.lead):
            return by_chatbot
        if _possessed_machine(self.after):
            return _introduces(self.lead.removesuffix("a ")) if by_chatbot else _asks(self.lead)
        return is_about_chatbot and (_made_by(self.lead) or _made_follows(self.after))

    @property
    def asks_listener(self) -> bool:
        return _asks(self.lead) and not _possessive(self.after)

    @property
    def greets_listener(self) -> bool:
        return _greets(self.lead) and not _possessive(self.after)

    @property
    def begins_message(self) -> bool:
        """What follows is said to whoever is named, and not about them."""
        return _message_follows(self.after)

    @property
    def calls_listener(self) -> bool:
        opens = not self.before.strip() and _request_follows(self.after)
        return opens or (self.lead.endswith(", ") and self.after.startswith("?") and _names_you(self.lead))


def joins_names(between: str) -> bool:
    """As in "Google's Gemini" and "Gemini, from Google"."""
    return len(between) < 16 and _joins(_EMPHASIS.sub("", between))
