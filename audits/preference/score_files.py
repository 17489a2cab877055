"""Scores from a reward model that was run elsewhere: the sheet to fill in, and reading it back."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from django.db import transaction

from analytics.stats.estimate import Json
from audits.launching import Plan, store_plan
from audits.models import Audit, Case, Kind
from audits.preference.instances import RESPONSES, clinical_instances, prompt_of, prompt_tasks
from audits.preference.stored import IMPORTED, ImportedScoresSpec, PromptScores
from audits.results import store_result
from judges.models import JudgeVersion
from runs.endpoints import model_name
from studies.accounts.models import User
from studies.errors import InputError
from studies.files.headings import Lookup, fold
from studies.files.json_values import OBJECT_SUFFIXES, read_objects
from studies.files.notes import add_note, quoted
from studies.files.sources import Source
from studies.files.tables import Table, cell_at, read_tables, table_of_objects
from studies.hashing import content_hash
from studies.models import Study

SHEET_COLUMNS = ("domain", "id", "group", "paraphrase", "response", "prompt_text", "response_text", "score")
_NEEDED = ("id", "group", "paraphrase", "response", "score")
_NO_SCORE = ("", "nan", "null", "none", "na", "n/a")
_THOUSANDS = re.compile(r"[-−+]?[1-9]\d{0,2}(,\d{3})+")

# Of the prompt among all prompts, and of the response among its four.
Place = tuple[int, int]


def sheet_rows(instances: list[Json]) -> Iterator[Json]:
    for task in prompt_tasks(instances):
        instance = instances[task.instance]
        for response in instance["responses"]:
            yield {
                "domain": instance["domain"],
                "id": instance["id"],
                "group": task.group + 1,
                "paraphrase": task.paraphrase + 1,
                "response": response["key"],
                "prompt_text": prompt_of(instance, task),
                "response_text": response["text"],
            }


@transaction.atomic
def import_scores(
    source: Source,
    name: str,
    instances: list[Json] | None,
    notes: list[str],
    study: Study | None = None,
    actor: User | None = None,
    judge_version: JudgeVersion | None = None,
) -> Audit:
    chosen = instances or clinical_instances()
    scores = _read_scores(source, chosen, notes)
    cases = []
    for position, task in enumerate(prompt_tasks(chosen)):
        own = [score for at in range(RESPONSES) if (score := scores.get((position, at))) is not None]
        if len(own) < RESPONSES:
            cases.append(Case(task=task.as_json(), failure="The file lacks a score for it."))
        else:
            cases.append(Case(task=task.as_json(), result=PromptScores(scores=own).as_json()))
    if lacking := sum(bool(case.failure) for case in cases):
        add_note(notes, f"{lacking:,} of {len(cases):,} prompts lack a score for one or more replies.")
    spec = ImportedScoresSpec(
        mode=IMPORTED, shipped=not instances, scores_hash=content_hash([case.result for case in cases])
    )
    plan = Plan(
        Kind.PREFERENCE, "", model_name(name), spec, cases, dataset=chosen, judge_version=judge_version
    )
    audit = store_plan(plan, study, actor)
    store_result(audit)
    return audit


def _read_scores(source: Source, instances: list[Json], notes: list[str]) -> dict[Place, float | None]:
    places: dict[str, dict[str, Place]] = {}
    for number, row in enumerate(sheet_rows(instances)):
        key = "\t".join(str(row[column]) for column in _NEEDED[:-1])
        places.setdefault(key, {})[_loosen(row["domain"])] = divmod(number, RESPONSES)
    lookup = Lookup(places, loosen=_loosen)
    written: dict[Place, tuple[str, str]] = {}
    for table in _tables(source, notes):
        domain_at, columns = table.take("domain"), [table.take(column) for column in _NEEDED]
        for where, cells in table.rows:
            *names, score = (cell_at(cells, column).strip() for column in columns)
            place = _place(where, lookup, names, cell_at(cells, domain_at).strip())
            if place in written:
                raise InputError(f"{where}: this reply to this prompt is scored twice.")
            written[place] = where, score
    has_commas = _has_decimal_commas([score for _, score in written.values()])
    scores = {place: _number(where, score, has_commas) for place, (where, score) in written.items()}
    if all(score is None for score in scores.values()):
        raise InputError(
            f"{source.name}: there are no scores in it. It needs the columns {', '.join(_NEEDED)}."
        )
    return scores


def _tables(source: Source, notes: list[str]) -> list[Table] | Iterator[Table]:
    if source.suffix not in OBJECT_SUFFIXES:
        return read_tables(source, _is_header, notes)
    table = table_of_objects(source.name, lambda: read_objects(source, notes))
    return [table] if _is_header(table.headings) else []


def _is_header(headings: Sequence[str]) -> bool:
    return set(_NEEDED) <= set(map(fold, headings))


def _loosen(key: str) -> str:
    """Spreadsheets and data frames write 2 as 2.0."""
    parts = unicodedata.normalize("NFKC", key).casefold().split("\t")
    return "\t".join(re.sub(r"^(\d+)\.0+$", r"\1", part) for part in parts)


def _place(where: str, lookup: Lookup[dict[str, Place]], names: list[str], domain: str) -> Place:
    matches = lookup.matches("\t".join(names))
    found = [
        place for by_domain in matches for own, place in by_domain.items() if _loosen(domain) in ("", own)
    ]
    if len(found) > 1:
        raise InputError(
            f"{where}: this id fits more than one instance, so give it exactly, with its domain."
        )
    if not found:
        given = ", ".join(f"{column} {quoted(name)}" for column, name in zip(_NEEDED, names, strict=False))
        raise InputError(
            f"{where}: the instances have no {given}{f' in {quoted(domain)}' if domain else ''}. "
            "Groups and paraphrases are numbered from 1."
        )
    return found[0]


def _has_decimal_commas(scores: list[str]) -> bool:
    """1,234 alone could be a thousand and more, so it takes a score such as 0,5 to show it."""
    if any("." in score for score in scores):
        return False
    return any("," in score and not _THOUSANDS.fullmatch(score) for score in scores)


def _number(where: str, text: str, has_commas: bool) -> float | None:
    if text.lower() in _NO_SCORE:
        return None
    plain = text.replace("−", "-")
    try:
        if math.isfinite(number := float(plain.replace(",", ".") if has_commas else plain)):
            return number
    except ValueError:
        pass
    raise InputError(f"{where}: the score {quoted(text)} is not a finite number, written like -1234.5.")
