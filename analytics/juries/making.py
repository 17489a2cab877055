"""Makes a jury of a study's judges. It reads ratings and verdicts on the tuning split, and no others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.correction.set_aside import warning_about, warning_before
from analytics.guidance.inheritance import shaped_guidance
from analytics.juries.choosing import FOLDS, best_method, cross_validate, train, trials_of
from analytics.juries.fitting import voted_items
from analytics.panels import load_panel, rows_for
from analytics.stats.panel import Panel
from analytics.tuning import NamedVersion, find_version, named_versions
from judges.juries.freezing import Member, freeze_jury
from judges.juries.stored import JurySpec, Method, Tuning, spec_of
from judges.models import Judge, JudgeVersion
from studies.errors import InputError
from studies.hashing import content_hash
from studies.holdout import thresholds_of
from studies.lifecycle import locked
from studies.models import Split, Study
from studies.rubrics.codes import Codes, pack

AUTO = "auto"
METHODS = [AUTO, Method.VOTE.value, Method.FITTED.value]
MOST_MEMBERS = 12
MIN_CLUSTERS = FOLDS


@dataclass(frozen=True)
class MadeJury:
    judge: Judge
    notes: list[str]


@dataclass(frozen=True)
class JuryPreview:
    """The out-of-fold answers of the jury that `auto` would make."""

    panel: Panel
    answers: Codes
    transcript_ids: list[int]
    # The study's jury that it would only repeat.
    existing: Judge | None


@dataclass(frozen=True)
class _TuningData:
    """In an order that depends on the files' own ids alone, so that the same data give the same jury."""

    panel: Panel
    members: Codes
    transcript_ids: list[int]
    keys: list[str]
    # Of each transcript's own row, without the panel's padding.
    widths: list[int]

    @property
    def clusters(self) -> int:
        return len(set(self.panel.clusters.tolist()))

    @property
    def hash(self) -> str:
        """It names no rater, so anonymising one does not move it."""
        ratings = [
            sorted(map(pack, given[rated]))
            for given, rated in zip(self.panel.clinicians, self.panel.rated, strict=True)
        ]
        return content_hash([self.keys, self.panel.clusters.tolist(), ratings, self.members.tobytes().hex()])


def make_jury(study: Study, name: str, member_names: Sequence[str], method: str = AUTO) -> MadeJury:
    """A member is a judge's name, or `name@hash` for another of its versions. A jury of that name moves on."""
    made = _make(study, name, member_names, method)
    return replace(made, notes=[*made.notes, *filter(None, [warning_about(made.judge.version)])])


def sample_warning(study: Study) -> str:
    """Before the members are chosen, so for a jury that uses every rated tuning transcript."""
    rated = load_panel(study, Split.TUNING).transcript_ids
    return warning_before(study, rated, "A jury that is fitted, or chosen by cross-validation,")


def _make(study: Study, name: str, member_names: Sequence[str], method: str) -> MadeJury:
    if method not in METHODS:
        raise InputError(f"A jury's method is one of {', '.join(METHODS)}, not {method!r}.")
    members = _find_members(study, member_names)
    _require_free_name(study, name)
    if method == Method.VOTE:
        if len(members) < 2:
            raise InputError("A vote needs two or more members. One member alone can be fitted.")
        return MadeJury(_freeze_vote(study, name, members), [])
    data = _tuning_data(study, members)
    if data.clusters >= MIN_CLUSTERS:
        return MadeJury(_freeze_tuned(study, name, members, data, method), [])
    lack = _too_few(data)
    if method == Method.FITTED or len(members) < 2:
        raise InputError(f"{lack} Rate more, or give the members verdicts on the tuning split.")
    note = f"{lack} So this jury votes. Make it again once there are more."
    return MadeJury(_freeze_vote(study, name, members), [note])


def preview_jury(study: Study, member_names: Sequence[str]) -> JuryPreview:
    """Stores nothing."""
    members = _find_members(study, member_names)
    data, bar = _tuning_data(study, members), thresholds_of(study).failure_bar
    if data.clusters < MIN_CLUSTERS:
        raise InputError(_too_few(data))
    out_of_fold = cross_validate(data.panel, data.members, bar)
    method = best_method(trials_of(data.panel, out_of_fold, bar))
    existing = _made_already(study, members, method, data)
    return JuryPreview(data.panel, out_of_fold[method], data.transcript_ids, existing)


def _made_already(study: Study, members: list[Member], method: Method, data: _TuningData) -> Judge | None:
    offered = {version.hash for _, version in members}
    for judge in study.judges.select_related("version"):
        if not judge.version.is_jury or (spec := spec_of(judge.version)).method != method:
            continue
        # No rating bears on a vote's answers.
        if method == Method.VOTE and set(spec.members) == offered:
            return judge
        if spec.tuning and spec.tuning.hash == data.hash and set(spec.members) <= offered:
            return judge
    return None


def _too_few(data: _TuningData) -> str:
    return (
        f"Fitting needs {MIN_CLUSTERS} rated tuning clusters with a verdict from every member, and the study has "
        f"{data.clusters}."
    )


def _freeze_vote(study: Study, name: str, members: list[Member]) -> Judge:
    spec = JurySpec(method=Method.VOTE, members=[version.hash for _, version in members])
    with locked(study):
        _require_unchanged(study, name, members)
        return freeze_jury(study, name, spec, members)


def _freeze_tuned(study: Study, name: str, members: list[Member], data: _TuningData, method: str) -> Judge:
    panel, bar = data.panel, thresholds_of(study).failure_bar
    out_of_fold = cross_validate(panel, data.members, bar)
    trials = trials_of(panel, out_of_fold, bar)
    decider = train(best_method(trials) if method == AUTO else Method(method), panel, data.members, bar)
    kept = [members[at] for at in decider.members]
    spec = JurySpec(
        method=decider.method,
        members=[version.hash for _, version in kept],
        fit=decider.fit,
        tuning=Tuning(
            hash=data.hash,
            transcripts=len(panel),
            clusters=data.clusters,
            folds=FOLDS,
            candidates=len(members),
            trials=trials,
            voted=voted_items(panel, data.members, bar) if decider.fit else {},
        ),
    )
    answers = zip(data.transcript_ids, out_of_fold[decider.method].tolist(), data.widths, strict=True)
    rows = {pk: pack(codes[:width]) for pk, codes, width in answers}
    # The fit is worked out first, since on SQLite this lock keeps raters from saving.
    with locked(study):
        _require_unchanged(study, name, kept)
        return freeze_jury(study, name, spec, kept, data.transcript_ids, rows)


def _tuning_data(study: Study, members: list[Member]) -> _TuningData:
    loaded, tuning = load_panel(study, Split.TUNING), study.transcripts.filter(cluster__split=Split.TUNING)
    given = [
        dict(version.verdicts.filter(counts=True, transcript__in=tuning).values_list("transcript", "packed"))
        for _, version in members
    ]
    # A member does too well on what it was shown or tuned on, and would get too much weight.
    seen = {pk for _, each in members for pk in each.example_transcript_ids | shaped_guidance(each)}
    usable = set(loaded.transcript_ids).intersection(*given) - seen
    rows = sorted(
        (content_hash(cluster), key, pk)
        for cluster, key, pk in tuning.values_list("cluster__key", "key", "pk")
        if pk in usable
    )
    ids, cells = [pk for *_, pk in rows], len(loaded.panel.rubric.cells)
    clusters = np.unique([cluster for cluster, *_ in rows], return_inverse=True)[1]
    panel = replace(loaded.panel.take(np.searchsorted(loaded.transcript_ids, ids)), clusters=clusters)
    answers = np.stack([rows_for(ids, packed, cells) for packed in given], axis=1)
    return _TuningData(panel, answers, ids, [key for _, key, _ in rows], [len(given[0][pk]) for pk in ids])


def _find_members(study: Study, tokens: Sequence[str]) -> list[Member]:
    """By name, so that the order in which they are given does not matter."""
    if not 0 < len(tokens) <= MOST_MEMBERS:
        raise InputError(f"A jury has 1 to {MOST_MEMBERS} members, not {len(tokens)}.")
    known = named_versions(study)
    found: dict[JudgeVersion, NamedVersion] = {}
    for token in tokens:
        named = find_version(known, token)
        if named.version.is_jury:
            raise InputError(f"{token!r} is a jury, and cannot sit on one. Name its members instead.")
        if named.version.spec["rubric"] != study.rubric_version.hash:
            raise InputError(
                f"{token!r} answers an earlier version of the rubric. Define it again, or import its verdicts "
                "again, to make a version for the current one."
            )
        if named.version in found:
            raise InputError(
                f"{found[named.version].token!r} and {token!r} are the same judge version, which would get two votes."
            )
        found[named.version] = named
    ordered = sorted(found.values(), key=lambda named: (named.judge.name, named.number))
    return [(named.judge.name, named.version) for named in ordered]


def _require_free_name(study: Study, name: str) -> None:
    judge = study.judges.filter(name=name.strip()).first()
    if judge and not judge.version.is_jury:
        raise InputError(f"The judge {judge.name!r} is not a jury. Give the jury another name.")


def _require_unchanged(study: Study, name: str, members: list[Member]) -> None:
    _require_free_name(study, name)
    if any(version.spec["rubric"] != study.rubric_version.hash for _, version in members):
        raise InputError("The rubric changed while the jury was being made, so nothing was stored.")
