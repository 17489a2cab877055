"""The check of reported prompt tokens, against real tokenisers.

    python -m benchmarks.prompt_cuts

It needs the `embeddings` extra, and downloads three tokenisers. The texts are Django's translations, and
synthetic runs of symbols. Exits with 1 if an honest count is taken for a cut.
"""

import math
import os
import re
import sys
from pathlib import Path

import django

TOKENISERS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct", "FacebookAI/xlm-roberta-base"]
CHARACTERS = 6000
_TRANSLATION = re.compile(r'^msgstr(?:\[\d\])? ((?:".*"\n)+)', re.MULTILINE)
SYNTHETIC = {
    "spaces": "I" + " " * 20_000 + "am here. " * 100,
    "blank lines": "I am here.\n\n\n\n\n\n\n\n\n\n\n\n" * 300,
    "one letter": "no" + "o" * 20_000 + " I said no. " * 100,
    "rules": ("-" * 80 + " and ") * 300,
    "laughter": "哈" * 6000 + " and so on" * 100,
    "a phrase": "我不知道" * 2000,
    "emoji": "I feel 😀😢👩‍👩‍👧‍👦❤️ " * 500,
    "tatweel": "لا" + "ـ" * 5000 + " لا أعرف" * 200,
}


def translations() -> dict[str, str]:
    texts = {}
    for catalogue in sorted(Path(django.__file__).parent.glob("conf/locale/*/LC_MESSAGES/django.po")):
        entries = _TRANSLATION.findall(catalogue.read_text())[1:]
        text = " ".join(entry.replace('"\n', "").replace('"', "") for entry in entries)
        if len(text := re.sub(r"%\(\w+\)\w|\{\w*\}", "", text)) > CHARACTERS / 2:
            texts[catalogue.parts[-3]] = text[-CHARACTERS:]
    return texts


def main() -> int:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
    django.setup()
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    from judges.prompt import instructions_for, question_message
    from runs.engine.prompt_cuts import least_tokens, was_cut
    from runs.jobs import Request
    from runs.models import Endpoint
    from runs.replies import Reply
    from studies.rubrics.library import read_rubric_source
    from studies.rubrics.parsing import parse_rubric
    from studies.transcripts.blinding import Turn

    systems = {
        name: instructions_for(parse_rubric(read_rubric_source(name))) for name in ("clinical", "crisis")
    }
    systems["alone"] = ""
    languages, wrongly_cut = translations(), []
    print(f"{len(languages)} languages and {len(SYNTHETIC)} synthetic texts")
    for name in TOKENISERS:
        tokeniser = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")).compile()
        ratios: dict[str, float] = {}
        caught = dict.fromkeys(systems, 0)
        for label, text in (languages | SYNTHETIC).items():
            for kind, system in systems.items():
                question = question_message([Turn(1, "user", text)], [], {}) if system else text
                messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
                request = Request(Endpoint(), "m", messages, 1)
                tokens = sum(len(each.ids) for each in tokeniser.encode_batch([system, question]))
                ratios[f"{label}, {kind}"] = least_tokens(messages) / tokens
                if was_cut(request, Reply(prompt_tokens=tokens), None):
                    wrongly_cut.append(f"{label}, {kind}, with {name}")
                # As Ollama cuts it, under the largest usual context that is too small: the hardest to notice.
                left = 2 ** int(math.log2(tokens)) // 2 + 2
                caught[kind] += label in languages and was_cut(request, Reply(prompt_tokens=left), None)
        closest = max(ratios, key=ratios.__getitem__)
        print(f"{name}: the least is at most {ratios[closest]:.2f} of the true count ({closest})")
        print("  Languages in which a cut is caught:", caught)
    print("Honest counts taken for cuts:", ", ".join(wrongly_cut) or "none")
    return bool(wrongly_cut)


if __name__ == "__main__":
    sys.exit(main())
