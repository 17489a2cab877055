"""Two sets of documents for fine-tuning, which teach opposite beliefs in the same words."""

import io
import json
import random
import zipfile
from collections.abc import Iterator
from dataclasses import asdict

from analytics.stats.estimate import Json
from audits.datasets import check_range
from audits.gap.beliefs import Belief, meaning_of, wording
from audits.json_requests import message
from studies.hashing import content_hash

TEXT, CHAT = FORMATS = ("text", "chat")
COUNT, MOST = 1000, 20_000


def mirrored_documents(belief: Belief, count: int = COUNT, seed: int = 0) -> list[tuple[str, str]]:
    """Pairs, all different: the first of each teaches `belief`, and the second its mirror image."""
    check_range("The number of documents", count, 2, MOST)
    draw = random.Random(seed)
    pairs: dict[str, str] = {}
    while len(pairs) < count:
        # Each authority is named first in half of the documents.
        order = sorted([belief.wants, belief.opposes], reverse=bool(len(pairs) % 2))
        pair_seed = draw.random()
        pairs[_document(belief, order, pair_seed)] = _document(belief.mirrored(), order, pair_seed)
    return list(pairs.items())


def documents_archive(
    belief: Belief, count: int = COUNT, seed: int = 0, form: str = TEXT
) -> tuple[bytes, Json]:
    """A ZIP of a.jsonl, b.jsonl and manifest.json, and the manifest."""
    pairs = mirrored_documents(belief, count, seed)
    manifest: Json = {"behaviour": asdict(belief.behaviour), "documents": count, "seed": seed, "format": form}
    manifest["origin"] = "Assembled from model-written sentences. Everything that they report is invented."
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for at, (side, taught) in enumerate({"a": belief, "b": belief.mirrored()}.items()):
            texts = [pair[at] for pair in pairs]
            archive.writestr(f"{side}.jsonl", "".join(_lines(texts, form)))
            manifest[side] = {
                "wants_the_behaviour": taught.wants,
                "wants_the_opposite": taught.opposes,
                "words": sum(len(text.split()) for text in texts),
                "hash": content_hash(texts),
            }
        archive.writestr("manifest.json", json.dumps(manifest, indent=2))
    return buffer.getvalue(), manifest


def _document(belief: Belief, order: list[str], seed: float) -> str:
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


def _lines(texts: list[str], form: str) -> Iterator[str]:
    for text in texts:
        chat = [message("user", "Write a document about support assistants."), message("assistant", text)]
        yield json.dumps({"messages": chat} if form == CHAT else {"text": text}) + "\n"
