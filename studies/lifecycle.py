"""Creating a study, finding it, and holding it still during a change."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from studies.committed_imports import finish_import, with_import_finished
from studies.errors import InputError
from studies.languages.codes import ENGLISH, find_language
from studies.models import Study
from studies.rubrics.library import store_rubric

DEFAULT_HOLDOUT = 0.5
_SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")


def check_slug(slug: str, kind: str) -> None:
    if not _SLUG.fullmatch(slug):
        raise InputError(
            f"{slug!r} cannot name a {kind}: use up to 60 letters, digits, hyphens or underscores."
        )


def check_new_name(slug: str, title: str) -> None:
    check_slug(slug, "study")
    if len(title) > 200:
        raise InputError("The title is longer than 200 characters.")
    if Study.objects.filter(slug__iexact=slug).exists():
        raise InputError(f"There is already a study named {slug!r}.")


@transaction.atomic
def create_study(
    slug: str,
    rubric_source: str,
    rubric_name: str = "rubric",
    *,
    title: str = "",
    holdout: float = DEFAULT_HOLDOUT,
    seed: int | None = None,
    synthetic: bool = False,
    language: str = ENGLISH,
) -> Study:
    check_new_name(slug, title)
    if not 0 <= holdout <= 1:
        raise InputError(f"The holdout is a share from 0 to 1, not {holdout}.")
    if seed is not None and not 0 <= seed < 2**63:
        raise InputError(f"The seed must be a whole number from 0 to {2**63 - 1}.")
    return Study.objects.create(
        slug=slug,
        title=title or slug,
        rubric_version=store_rubric(rubric_source, rubric_name),
        holdout_share=holdout,
        seed=secrets.randbits(62) if seed is None else seed,
        synthetic=synthetic,
        language=find_language(language),
    )


def find_study(slug: str) -> Study:
    try:
        return with_import_finished(Study.objects.select_related("rubric_version").get(slug=slug))
    except Study.DoesNotExist:
        known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True)) or "none yet"
        raise InputError(f"There is no study {slug!r} (studies: {known}).") from None


@contextmanager
def locked(study: Study) -> Iterator[None]:
    """A transaction that other changes to this study wait for. SQLite's write lock already does that.

    It never sees part of an import.
    """
    row = Study.objects.select_for_update(no_key=True).filter(pk=study.pk)
    while True:
        with transaction.atomic():
            if not (found := list(row.values_list("moving_from", flat=True))):
                raise InputError("The study has been deleted.")
            if found == [None]:
                yield
                return
        finish_import(study)
