"""Checks guidance against a study's transcripts and people."""

import re

from analytics.guidance.models import Proposal
from analytics.guidance.wording import Wording, name_pattern
from runs.replies import storable
from studies.accounts.rater_names import RaterNames
from studies.errors import InputError

MOST_CHARACTERS = 4000


def tidy(text: str) -> str:
    return storable(text).replace("\r\n", "\n").strip()


def rater_names(proposal: Proposal) -> re.Pattern[str]:
    in_files = RaterNames(proposal.study).in_files
    accounts = [each for user, name in in_files.items() for each in (name, user.username, user.email)]
    return name_pattern(
        accounts, [user.get_full_name() for user in in_files], proposal.version.spec["prompt"]
    )


def check_edit(proposal: Proposal, text: str) -> None:
    """An admin can have read any transcript. What the proposer wrote has been checked already."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A candidate can be up to {MOST_CHARACTERS:,} characters long.")
    if named := rater_names(proposal).search(text):
        raise InputError(f"Guidance may not name a rater, and this has “{named[0]}”.")
    checked = [proposal.version.spec["prompt"], *proposal.candidates.values_list("text", flat=True)]
    wording = Wording(text, "\n".join(checked))
    conversations = proposal.study.transcripts.values_list("messages", flat=True).iterator(500)
    turns = (message["content"] or "" for messages in conversations for message in messages)
    if quoted := wording.quotation_from(turns):
        raise InputError(f"Guidance may not quote a transcript, and one has “{quoted}”. Use other words.")
