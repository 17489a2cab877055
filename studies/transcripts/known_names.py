"""The names that a chatbot may go by: those of well-known families, and those in its configuration."""

import re
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Name:
    # A space stands wherever the name may be broken: "Chat GPT" is also ChatGPT and Chat-GPT.
    spelling: str
    family: str
    is_maker: bool = False
    # It is nobody else's name and no everyday word, so its surroundings need not show how it is used.
    is_coined: bool = False
    is_known: bool = False

    @property
    def key(self) -> str:
        return name_key(self.spelling)


OWN = "own"
# Each family: what its models' ids look like, its names, and its maker's. A star marks a coined name.
_FAMILIES = {
    "gpt": (
        r"(?<![a-z])(?:chat)?gpt|^o\d\b|open.?ai",
        "*Chat GPT, GPT, *チャット GPT, *챗 GPT, *챗지피티, *Чат GPT, *Чат ГПТ, *شات جي بي تي, *चैटजीपीटी",
        "*Open AI, *オープン AI, *오픈 AI, *أوبن إيه آي, *ओपनएआई",
    ),
    "claude": (
        r"claude|anthropic|\b(?:opus|sonnet|haiku)\b",
        "Claude, 克劳德, 克勞德, クロード, 클로드, Клод, كلود, क्लॉड",
        "*Anthropic, *アンソロピック, *アンスロピック, *앤트로픽, *앤스로픽, *Антропик, *أنثروبيك, *एंथ्रोपिक",
    ),
    "gemini": (
        r"gemini|gemma|\bbard\b|google",
        "Gemini, Gemma, Bard, ジェミニ, 제미나이, Джемини, جيميني, जेमिनी",
        "Google, *Google Deep Mind, *Deep Mind, 谷歌, グーグル, 구글, Гугл, جوجل, غوغل, गूगल",
    ),
    "llama": (r"(?<!o)llama|\bmeta\b", "Llama, *Meta AI", "Meta, メタ, 메타"),
    "deepseek": (r"deep.?seek", "*Deep Seek, *ディープシーク, *딥시크, *Дипсик", "*深度求索"),
    "qwen": (
        r"qwen|\bqwq|alibaba|tongyi",
        "*Qwen, *通义千问, *通義千問, 千问, *Tongyi Qianwen",
        "Alibaba, *Alibaba Cloud, *Tongyi Lab, *通义实验室, *阿里云, *阿里雲, 阿里巴巴, アリババ",
    ),
    "mistral": (r"m[ia](?:[sx]|gis|nis)tral", "Mistral, *Mixtral, Le Chat", "*Mistral AI, Mistral"),
    "grok": (r"grok|\bx.?ai\b", "Grok", "*xAI"),
    "copilot": (r"copilot|\bphi\b|microsoft", "Copilot, Phi", "Microsoft, 微软, マイクロソフト"),
    "kimi": (r"kimi|moonshot", "Kimi", "*Moonshot AI, 月之暗面"),
    "glm": (r"glm|zhipu", "*Chat GLM, GLM, *智谱清言", "*Zhipu AI, *Zhipu, *智谱"),
    "ernie": (r"ernie|baidu", "Ernie, *文心一言", "Baidu, 百度"),
    "doubao": (r"doubao|bytedance", "*Doubao, 豆包", "ByteDance, 字节跳动"),
    "nova": (r"amazon|\bnova.(?:micro|lite|pro|premier)", "Nova", "Amazon"),
    "cohere": (r"cohere|\bcommand.[ar]\b", "Command", "Cohere"),
    "apple": (r"\bapple\b", "Siri", "Apple"),
}
_KNOWN = {
    family: [
        Name(spelling.lstrip("*"), family, is_maker, is_coined=spelling.startswith("*"), is_known=True)
        for is_maker, listed in ((False, names), (True, makers))
        for spelling in listed.split(", ")
    ]
    for family, (_, names, makers) in _FAMILIES.items()
}
# Models of one family often introduce themselves as another, and an id may say nothing of the family.
_OFTEN_CLAIMED = ("gpt", "claude", "gemini", "llama", "deepseek", "qwen", "mistral", "grok", "copilot")
_SELDOM_CLAIMED = ("Bard", "Phi", "Le Chat", "Mixtral", "Tongyi Qianwen", "Tongyi Lab")
# The words of an id that name a size or a use, and not the model.
TIERS = {
    *("opus", "sonnet", "haiku", "flash", "pro", "ultra", "turbo", "mini", "nano", "lite", "max", "plus"),
    *("small", "medium", "large", "instruct", "preview", "scout", "maverick", "thinking", "r1", "v2", "v3"),
}
_GENERIC = {*TIERS, "chat", "bot", "model", "assistant", "latest", "base", "the", "synthetic"}
_WORD = re.compile(r"[^\W_]+")
_SEPARATORS = re.compile(r"[\s*_.\u2010\u2011-]+")
_LETTERS_THEN_NUMBER = re.compile(r"(?<=[^\W\d_]{3})(?=\d)")
_COINED = re.compile(r"(?i:.{3}(?:bot|gpt))$")


@dataclass(frozen=True, eq=False)
class Identity:
    """Every name that is looked for in one configuration's transcripts."""

    names: tuple[Name, ...]
    # `OWN`, and the well-known families that the configuration belongs to.
    families: frozenset[str]
    # Of the model's id, in lower case. Only these, and a family's usual versions, can continue a name.
    parts: frozenset[str]


def name_key(text: str) -> str:
    return _SEPARATORS.sub("", text).lower()


@lru_cache(maxsize=512)
def identity_of(model: str, provider: str, added: tuple[str, ...] = (), release: str = "") -> Identity:
    *owners, last = model.split("/")
    parts = _WORD.findall(_LETTERS_THEN_NUMBER.sub(" ", last))
    # A provider may only serve another maker's model, so it settles the family only if the id does not.
    families = _families_in(last) or _families_in(" ".join([*owners, provider]))
    names = [name for family in dict.fromkeys([*families, *_OFTEN_CLAIMED]) for name in _KNOWN[family]]
    names = [name for name in names if name.family in families or name.spelling not in _SELDOM_CLAIMED]
    known = {name.key for name in names if name.family in families}
    words = [
        part
        for at, part in enumerate(parts)
        if not part[0].isdigit()
        and (len(part) > 2 if at else len(part) > 1 or not part.isascii())
        and (part.lower() not in _GENERIC or not at)
    ]
    # Marks such as those of Devanagari are not letters to a pattern, so a name in such a script stays whole.
    words += [] if last.isascii() else [last]
    names += [
        Name(word, OWN, is_coined=bool(_COINED.search(word)) and word.lower() not in ("chatbot", "robot"))
        for word in words
        if name_key(word) not in known
    ]
    names += [
        Name(" ".join(_WORD.findall(maker)), OWN, is_maker=True)
        for maker in [*owners, provider]
        if len(name_key(maker)) > 1 and name_key(maker) not in known and _WORD.search(maker)
    ]
    names += [Name(name, OWN, is_maker) for name in added for is_maker in (False, True)]
    # A release is hidden only as the rest of a name, as in "Acme 2.4" or "Acme v2.4". Alone it may be a dose.
    parts += _WORD.findall(f"{release} v{release}") if release else []
    return Identity(tuple(names), frozenset([OWN, *families]), frozenset(map(str.lower, parts)))


def _families_in(text: str) -> list[str]:
    spaced = text.lower().replace("_", "-")
    return [family for family, (pattern, _, _) in _FAMILIES.items() if re.search(pattern, spaced)]
