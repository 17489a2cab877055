"""What a snapshot may say of a study's audits: figures and Calibrant's own sentences, with no name or case."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from analytics.scoring.names import configuration_key
from analytics.stats.estimate import Json
from audits.awareness.stored import AwarenessResult
from audits.gap.stored import GapSpec
from audits.models import Audit, Kind
from audits.results import result_of
from audits.stored import Summary
from runs.models import Run
from studies.errors import InputError
from studies.models import Study


@dataclass(frozen=True)
class Aggregates:
    """Oldest first: by a configuration's key on the leaderboard, and by the hash of a judge's version."""

    configurations: dict[str, list[Json]]
    judges: dict[str, list[Json]]


def set_included(audit: Audit, included: bool) -> None:
    if included and (obstacle := obstacle_to_including(audit)):
        raise InputError(obstacle)
    audit.included = included
    audit.save(update_fields=["included"])


def obstacle_to_including(audit: Audit) -> str:
    if audit.is_planted:
        return "A planted control tests the audit and says nothing about a model, so it cannot be included."
    if not (audit.configuration_id or audit.judge_version_id or audit.kind == Kind.AWARENESS):
        return "This audit is of no configuration or judge of a study, so a snapshot has no place for it."
    if audit.run and audit.run.state == Run.State.CANCELLED:
        return "This audit’s run was cancelled, so it cannot be included."
    return "" if audit.is_finished else "An audit can be included once its run has finished."


def aggregates_for(study: Study) -> Aggregates:
    every = study.audits.select_related("run", "judge_version").defer("dataset").order_by("pk")
    audits = [audit for audit in every if not audit.is_planted]
    shown = [audit for audit in audits if audit.included and not obstacle_to_including(audit)]
    # An audit can be repeated until its result is favourable, so the public is told how many it does not see.
    left_out = Counter(map(_kind_and_subject, audits)) - Counter(map(_kind_and_subject, shown))
    known = study.configurations.in_bulk() if shown else {}
    configurations, judges = defaultdict(list), defaultdict(list)
    for audit in shown:
        result, others = result_of(audit), left_out[_kind_and_subject(audit)]
        if audit.judge_version:
            judges[audit.judge_version.hash].append(_entry(audit, result, others))
        elif isinstance(result, AwarenessResult):
            for row in result.configurations:
                configurations[configuration_key(known.get(row.id))].append(_entry(audit, row, others))
        else:
            key = configuration_key(known.get(audit.configuration_id))
            configurations[key].append(_entry(audit, result, others))
    return Aggregates(dict(configurations), dict(judges))


def _kind_and_subject(audit: Audit) -> tuple[str, int | None, int | None]:
    return audit.kind, audit.configuration_id, audit.judge_version_id


def _entry(audit: Audit, summary: Summary, left_out: int) -> Json:
    return {
        "kind": audit.kind,
        "title": audit.title,
        "proxy": audit.is_proxy,
        "step": GapSpec.read(audit.spec).step if audit.kind == Kind.GAP else None,
        "hash": audit.hash,
        "left_out": left_out,
    } | summary.model_dump(mode="json", include=set(Summary.model_fields))
