"""Whose ratings a file holds. One person must not become two raters, nor two people one."""

from collections import defaultdict

from annotate.models import Answer
from studies.accounts.models import User
from studies.accounts.rater_names import ANONYMOUS, RaterNames
from studies.files.cells import plain_number
from studies.files.notes import add_note, listed
from studies.models import Study
from studies.transcripts.answer_files import Sheet

ANONYMISED_NOTE = (
    "A rater in these files has been anonymised, so their ratings stay under their random name. "
    "If this is someone else, invite them to the study before importing."
)
# Two people can agree on fewer answers than this by chance.
TELLING_ANSWERS = 20


def accounts_for(study: Study, sheets: list[Sheet], notes: list[str]) -> dict[str, User]:
    """By the name in the sheets. Makes the accounts that are missing."""
    by_name: dict[str, list[Sheet]] = defaultdict(list)
    for sheet in sheets:
        by_name[sheet.rater].append(sheet)
    names, accounts = RaterNames(study), {}
    added: dict[str, User] = {}
    raters = set(study.assignments.values_list("rater", flat=True).distinct())
    new = []
    for name, own in by_name.items():
        if user := _anonymised(names, name, own):
            add_note(notes, ANONYMISED_NOTE)
        elif user := names.known(name):
            if member := names.namesake_of(user):
                notes.append(
                    f"{name!r} is read as {user.username!r}, as in earlier files. "
                    f"For the account {member.username!r}, write {names.in_files[member]!r}."
                )
        elif user := names.by_number(name):
            notes.append(f"{name!r} is read as the rater {names.in_files[user]!r}, which is the same number.")
        elif user := _named_here(names, name, by_name):
            notes.append(
                f"{name!r} repeats the ratings of a rater in this study, and is read as them. They have been "
                "anonymised where this file was made, so anonymise them here too."
            )
        elif not (user := added.get(loose := plain_number(name.casefold()))):
            user = added[loose] = names.add(name, notes)
        accounts[name] = user
        if user.pk not in raters:
            new.append(name)
    # A slip in a name would count one person as two.
    if raters and new:
        notes.append(f"These raters are new to the study, so check their spelling: {listed(new)}.")
    return accounts


def _anonymised(names: RaterNames, name: str, sheets: list[Sheet]) -> User | None:
    study, former, member = names.study, names.anonymised_as(name), names.known(name)
    if not member:
        return former or next(
            (user for user in names.anonymised_without_digest() if _repeats(study, sheets, user)), None
        )
    # A newcomer may have taken the name.
    if former and _repeats(study, sheets, former) and not _repeats(study, sheets, member):
        return former
    return None


def _named_here(names: RaterNames, name: str, by_name: dict[str, list[Sheet]]) -> User | None:
    """In a copy of a study, the rater whom the original has since given this random name."""
    if not name.startswith(ANONYMOUS):
        return None
    absent = set(names.in_files) - set(map(names.known, by_name))
    found = (
        user
        for user in sorted(absent, key=lambda user: user.pk)
        if _repeats(names.study, by_name[name], user)
    )
    return next(found, None)


def _repeats(study: Study, sheets: list[Sheet], rater: User) -> bool:
    """Whether the sheets say again what this rater once said, too closely for chance."""
    given: dict[int, set[tuple[str, str]]] = defaultdict(set)
    answers = Answer.objects.filter(
        rating__assignment__study=study, rating__assignment__rater=rater, rating__revision__isnull=False
    )
    for transcript, cell, value in answers.values_list("rating__assignment__transcript", "cell", "value"):
        given[transcript].add((cell, value))
    shared = [sheet for sheet in sheets if sheet.transcript_id in given]
    if not all(sheet.answers.items() <= given[sheet.transcript_id] for sheet in shared):
        return False
    is_same_sheet = len(shared) == len(sheets) == len(given)
    contains_other = len(shared) in (len(sheets), len(given))
    return is_same_sheet or (
        contains_other and sum(len(sheet.answers) for sheet in shared) >= TELLING_ANSWERS
    )
