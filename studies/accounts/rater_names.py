"""What a study's files call its raters. Accounts are the site's, but a name in a file is the study's own."""

import hashlib
from functools import cached_property
from itertools import count

from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from studies.accounts.members import grant_roles, studies_of
from studies.accounts.models import User
from studies.errors import InputError
from studies.files.cells import plain_number
from studies.models import RaterName, Role, Study

MAX_NAME_LENGTH = 150

ANONYMOUS = "anonymous-"


class RaterNames:
    def __init__(self, study: Study) -> None:
        self.study = study
        members, raters = study.memberships.values("user"), study.assignments.values("rater")
        people = User.objects.filter(Q(pk__in=members) | Q(pk__in=raters)).order_by("pk")
        given = dict(study.rater_names.exclude(name="").values_list("user", "name"))
        # A name keeps its first meaning, or a file sent again would count twice.
        taken = {_folded(name) for name in given.values()}
        self.in_files = {
            user: given.get(user.pk) or user.username + " (member)" * (_folded(user.username) in taken)
            for user in people
        }
        self._exact = {name: user for user, name in self.in_files.items()}
        self._loose = {_folded(user.username): user for user in self.in_files}
        self._loose |= {_folded(name): user for name, user in self._exact.items()}

    def known(self, name: str) -> User | None:
        """One of the study's own members or raters."""
        return self._exact.get(User.normalize_username(name)) or self._loose.get(_folded(name))

    def by_number(self, name: str) -> User | None:
        """The rater `7` for `007` or `7.0`, and the other way round."""
        number = plain_number(name)
        found = [user for known, user in self._exact.items() if plain_number(known) == number]
        if len(found) > 1:
            spellings = " or ".join(repr(self.in_files[user]) for user in found)
            raise InputError(f"The rater {name!r} could be {spellings}. Write it as the study does.")
        return found[0] if found else None

    def namesake_of(self, user: User) -> User | None:
        """A member whose username is what files were already calling this rater."""
        name = _folded(self.in_files[user])
        return next(
            (other for other in self.in_files if other != user and _folded(other.username) == name), None
        )

    def anonymised_as(self, name: str) -> User | None:
        spellings = dict.fromkeys([name, plain_number(name)]) if self._digests else {}
        return next(filter(None, (self._digests.get(_digest(self.study, each)) for each in spellings)), None)

    def anonymised_without_digest(self) -> QuerySet[User]:
        """By version 1, or under another secret key."""
        closed = User.objects.filter(is_active=False, pk__in=[user.pk for user in self.in_files])
        return closed.exclude(pk__in=[user.pk for user in self._digests.values()]).order_by("pk")

    def add(self, name: str, notes: list[str]) -> User:
        """A new account cannot sign in, and one that is there already gains no access."""
        name = User.normalize_username(name)
        if len(name) > MAX_NAME_LENGTH:
            raise InputError(
                f"The rater's name {name[:30]!r}... is longer than {MAX_NAME_LENGTH} characters."
            )
        holder = User.objects.filter(username__iexact=name).first()
        if holder and (holder.is_superuser or (holder.is_active and not studies_of(holder).exists())):
            return holder
        username = self._free_username(name) if holder else name
        user = User.objects.create_user(username, synthetic=self.study.synthetic)
        grant_roles(self.study, user, [Role.CLINICIAN])
        if holder:
            self.study.rater_names.create(user=user, name=name)
            notes.append(
                f"The account {name!r} is not of this study, so that rater gets a new one, {username!r}. "
                "If they are one person, give the account a role here before importing."
            )
        return user

    def _free_username(self, name: str) -> str:
        endings = (f".{self.study.slug}{f'.{number}' * (number > 1)}" for number in count(1))
        usernames = (name[: MAX_NAME_LENGTH - len(ending)] + ending for ending in endings)
        return next(each for each in usernames if not User.objects.filter(username__iexact=each).exists())

    @cached_property
    def _digests(self) -> dict[str, User]:
        usable = self.study.rater_names.filter(digest__startswith=_key_mark()).select_related("user")
        return {row.digest: row.user for row in usable.order_by("-pk")}


def replace_names_with_digests(user: User) -> None:
    """So that their sheet, sent again after they are anonymised, does not count them twice."""
    rated = user.assignments.filter(ratings__revision__isnull=False).values("study")
    digests = [
        RaterName(study=study, user=user, digest=_digest(study, name))
        for study in Study.objects.filter(pk__in=rated)
        for name in {user.username, RaterNames(study).in_files[user], plain_number(user.username)}
    ]
    RaterName.objects.filter(user=user).exclude(name="").delete()
    RaterName.objects.bulk_create(digests)


def namesakes_of(user: User) -> list[str]:
    """The accounts that were made for this name in other studies' files."""
    others = RaterName.objects.filter(name__iexact=user.username).exclude(user=user)
    return sorted(others.values_list("user__username", flat=True))


def _folded(name: str) -> str:
    return " ".join(User.normalize_username(name).casefold().split())


def _digest(study: Study, name: str) -> str:
    """Keyed, so that the database alone cannot test a guess, and slow, because names are easy to guess."""
    salt = salted_hmac(__name__, str(study.seed), algorithm="sha256").digest()
    return _key_mark() + hashlib.scrypt(_folded(name).encode(), salt=salt, n=2**14, r=8, p=1, dklen=24).hex()


def _key_mark() -> str:
    return salted_hmac(__name__, "", algorithm="sha256").hexdigest()[:8]
