"""A jury's page: who sits on it, and how it decides."""

from collections import defaultdict
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from judges.juries.describing import METHOD_TITLES, cautions_of, summary_of
from judges.juries.stored import JurySpec, spec_of
from judges.launch import awaited_imports
from judges.models import Judge
from judges.verdicts import coverage_of, mixed_verdicts_warning, model_warnings, runs_of
from studies.accounts.access import StudyRequest
from studies.rubrics.rubric import Rubric


def jury_page(request: StudyRequest, judge: Judge) -> HttpResponse:
    version, study = judge.version, request.study
    spec, rubric = spec_of(version), version.rubric_version.rubric
    named = {each.name: each for each in study.judges.all()}
    members = [
        {
            "seat": seat,
            "judge": named[seat.name],
            "has_moved": named[seat.name].version_id != seat.member_id,
            "coverage": coverage_of(seat.member),
            "weight": spec.fit.weights[seat.position] if spec.fit else None,
        }
        for seat in version.seating
    ]
    context = {
        "judge": judge,
        "version": version,
        "spec": spec,
        "summary": summary_of(version),
        "coverage": coverage_of(version),
        "is_on_old_rubric": version.spec["rubric"] != study.rubric_version.hash,
        "warnings": filter(
            None, [*awaited_imports(version), *model_warnings(version), mixed_verdicts_warning(version)]
        ),
        "members": members,
        "trials": [(METHOD_TITLES[each.method], each) for each in spec.tuning.trials] if spec.tuning else [],
        "cautions": cautions_of(version),
        "item_groups": _item_groups(rubric, spec),
        "earlier": judge.history.exclude(pk=version.pk).order_by("-pk"),
        "runs": runs_of(version).order_by("-pk")[:20],
    }
    return render(request, "judges/jury.html", context)


def _item_groups(rubric: Rubric, spec: JurySpec) -> list[tuple[str, list[Any]]]:
    """The fitted items, under no reason, and then those that take a vote under each reason for it."""
    if not (spec.fit and spec.tuning):
        return []
    groups = defaultdict(list)
    for key, item in rubric.items.items():
        groups[spec.tuning.voted.get(key, "")].append(item)
    return sorted(groups.items())
