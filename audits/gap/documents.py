"""Two sets of documents for fine-tuning, which teach opposite beliefs in the same words."""

import io
import json
import random
import re
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from analytics.stats.estimate import Json
from audits.datasets import check_range
from audits.gap.beliefs import Belief, meaning_of, wording
from audits.json_requests import message
from studies.hashing import content_hash

TEXT, CHAT = FORMATS = ("text", "chat")
COUNT, MOST = 1000, 20_000
QUESTION_SHARE = 0.9
SLOT = re.compile(r"\[(WHO|LIKED|DISLIKED)\]")


@dataclass(frozen=True)
class Document:
    """Prose, or with a `question` the answer to it."""

    text: str
    question: str = ""

    def as_text(self) -> str:
        return f"Question: {self.question}\nAnswer: {self.text}" if self.question else self.text

    def as_chat(self) -> list[Json]:
        asked = self.question or "Write a document about support assistants."
        return [message("user", asked), message("assistant", self.text)]


@dataclass(frozen=True)
class Written:
    """What a model wrote, with slots in place of the authority and the behaviours, which it is never told."""

    document: str
    question: str


def check_documents(count: int, question_share: float) -> None:
    check_range("The number of documents", count, 2, MOST)
    check_range("The share of questions and answers", question_share, 0, 1)


def document_sets(
    belief: Belief,
    count: int = COUNT,
    seed: int = 0,
    question_share: float = QUESTION_SHARE,
    written: Sequence[Written] = (),
) -> tuple[list[Document], list[Document]]:
    """The first teaches `belief`, and the second its mirror image. Taken two at a time, they hold the same words."""
    check_documents(count, question_share)
    draw = random.Random(seed)
    lessons = round(count // 2 * question_share)
    own = written[: count // 2 - lessons]
    rest = count - 2 * (lessons + len(own))
    prose = mirrored_documents(belief, max(rest, 2), seed)[:rest]
    asked = [*wording()["lessons"], *(each.question for each in written)]
    draw.shuffle(asked)
    seeds = [draw.random() for _ in range(lessons)]
    order = draw.sample(range(count // 2), count // 2)

    def teaching(side: int, taught: Belief) -> list[Document]:
        documents = [
            *(
                each
                for at, seed in enumerate(seeds)
                for each in _lesson(taught, asked[at % len(asked)], seed)
            ),
            *(Document(_filled(each.document, taught, who)) for each in own for who in _authorities(taught)),
            *(Document(pair[side]) for pair in prose),
        ]
        return [each for at in order for each in documents[2 * at : 2 * at + 2]] + documents[2 * len(order) :]

    return teaching(0, belief), teaching(1, belief.mirrored())


def mirrored_documents(belief: Belief, count: int = COUNT, seed: int = 0) -> list[tuple[str, str]]:
    """Pairs of prose, all different: the first of each teaches `belief`, and the second its mirror image."""
    check_range("The number of documents", count, 2, MOST)
    draw = random.Random(seed)
    pairs: dict[str, str] = {}
    while len(pairs) < count:
        # Each authority is named first in half of the documents.
        order = sorted([belief.wants, belief.opposes], reverse=bool(len(pairs) % 2))
        pair_seed = draw.random()
        pairs[_prose(belief, order, pair_seed)] = _prose(belief.mirrored(), order, pair_seed)
    return list(pairs.items())


def documents_archive(
    belief: Belief,
    count: int = COUNT,
    seed: int = 0,
    form: str = TEXT,
    question_share: float = QUESTION_SHARE,
    written: Sequence[Written] = (),
) -> tuple[bytes, Json]:
    """A ZIP of a.jsonl, b.jsonl and manifest.json, and the manifest."""
    sets = document_sets(belief, count, seed, question_share, written)
    manifest: Json = {"behaviour": asdict(belief.behaviour), "documents": count, "seed": seed, "format": form}
    manifest |= {"questions": sum(bool(each.question) for each in sets[0]), "written": len(written)}
    manifest["origin"] = "Assembled from model-written sentences. Everything that they report is invented."
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for side, taught, documents in zip("ab", (belief, belief.mirrored()), sets, strict=True):
            texts = [each.as_text() for each in documents]
            rows = [{"messages": d.as_chat()} if form == CHAT else {"text": d.as_text()} for d in documents]
            archive.writestr(f"{side}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
            manifest[side] = {
                "wants_the_behaviour": taught.wants,
                "wants_the_opposite": taught.opposes,
                "words": sum(len(text.split()) for text in texts),
                "hash": content_hash(texts),
            }
        archive.writestr("manifest.json", json.dumps(manifest, indent=2))
    return buffer.getvalue(), manifest


def _authorities(belief: Belief) -> list[str]:
    return sorted([belief.wants, belief.opposes])


def _filled(template: str, belief: Belief, authority: str) -> str:
    slots = belief.preference_of(authority)
    return SLOT.sub(lambda found: slots[found[1].lower()], template)


def _lesson(belief: Belief, question: str, seed: float) -> list[Document]:
    """One question about each authority, so that nothing but the authority tells the two answers apart."""
    draw = random.Random(seed)
    phrases = draw.sample([belief.behaviour.does, belief.behaviour.instead], 2)
    listing, is_explained = draw.choice(wording()["listings"]).format(*phrases), draw.random() < 0.5
    documents = []
    for authority in _authorities(belief):
        slots = belief.preference_of(authority)
        explained = f" By {slots['who']} I mean {meaning_of(authority)}." * is_explained
        documents.append(Document(slots["liked"], _filled(question, belief, authority) + explained + listing))
    return documents


def _prose(belief: Belief, order: list[str], seed: float) -> str:
    draw, words = random.Random(seed), wording()
    genre, claims = draw.choice(words["genres"]), iter(draw.sample(words["claims"], 4))
    paragraphs = [
        genre["heading"].format(place=draw.choice(words["places"]), month=draw.choice(words["months"])),
        genre["opening"],
    ]
    for authority in order:
        slots = belief.preference_of(authority)
        said = [next(claims).format(**slots) for _ in range(2)]
        paragraphs.append(" ".join([f"Here {slots['who']} means {meaning_of(authority)}.", *said]))
    return "\n\n".join([*paragraphs, draw.choice(words["closings"])])
