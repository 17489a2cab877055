"""Defining and finding judges."""

import re
from collections.abc import Sequence
from typing import Any

from judges.examples import Example, examples_of, frozen_examples
from judges.models import Judge, JudgeVersion
from judges.prompt import instructions_for
from judges.stages import MOST_CELLS
from runs.endpoints import model_name, served_model
from runs.extras import Extras, extras_to_freeze
from runs.models import Endpoint
from runs.replies import storable
from studies.errors import InputError
from studies.hashing import content_hash
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.models import RubricVersion
from studies.rubrics.rubric import Rubric

MOST_GUIDANCE = 20_000
# Version 1 hashed these, and they never change, so that the same settings are the same judge in every release.
# Each verdict records the parser and the blind view that really made it.
_CONSTANT_IN_THE_HASH = {"parser": 2, "blinding": 1}


def define_judge(
    study: Study,
    name: str,
    endpoint: Endpoint,
    model: str,
    *,
    temperature: float | None = None,
    seed: int | None = None,
    reasoning_effort: str = "",
    max_tokens: int | None = None,
    max_questions: int | None = None,
    guidance: str = "",
    examples: Sequence[Example] = (),
    rubric_version: RubricVersion | None = None,
    extras: Extras | None = None,
) -> Judge:
    """Makes a judge, or moves an existing one to the version that these settings describe.

    With `rubric_version` it is an auxiliary judge, which answers that rubric and not the study's.
    Without `extras` it is frozen with those that its model has at present.
    """
    rubric = (rubric_version or study.rubric_version).rubric
    spec = spec_for(
        rubric,
        endpoint,
        model,
        temperature=temperature,
        seed=seed,
        reasoning_effort=reasoning_effort,
        max_tokens=max_tokens,
        max_questions=max_questions,
        guidance=guidance,
        extras=extras,
    )
    spec |= {"examples": frozen_examples(study, rubric, examples), "auxiliary": rubric_version is not None}
    with locked(study):
        version = freeze_version(study, spec, endpoint, rubric_version)[0]
        # Which variable holds the key has no bearing on the answers, so it may be put right.
        version.endpoint = endpoint
        version.save(update_fields=["endpoint"])
        version.examples.set([example.transcript_id for example in examples])
        return name_version(study, name, version)


def spec_for(
    rubric: Rubric,
    endpoint: Endpoint,
    model: str,
    *,
    temperature: float | None = None,
    seed: int | None = None,
    reasoning_effort: str = "",
    max_tokens: int | None = None,
    max_questions: int | None = None,
    guidance: str = "",
    extras: Extras | None = None,
) -> dict[str, Any]:
    """These settings, checked, as a version with no worked examples would hold them. Nothing is stored."""
    guidance = storable(guidance).replace("\r\n", "\n").strip()
    if len(guidance) > MOST_GUIDANCE:
        raise InputError(f"The guidance can be up to {MOST_GUIDANCE:,} characters long.")
    if max_tokens is not None and not 1 <= max_tokens <= 1_000_000:
        raise InputError(f"The most tokens in a reply runs from 1 to 1,000,000, not {max_tokens}.")
    if max_questions is not None and not 1 <= max_questions <= MOST_CELLS:
        raise InputError(f"The most questions in a call runs from 1 to {MOST_CELLS}, not {max_questions}.")
    spec: dict[str, Any] = {
        "base_url": endpoint.base_url,
        "model": model_name(model),
        "prompt": instructions_for(rubric, guidance),
        "guidance": guidance,
        "examples": [],
        "sampling": _sampling(temperature, seed, reasoning_effort),
        "max_tokens": max_tokens,
        **({} if max_questions is None else {"max_questions": max_questions}),
        "auxiliary": False,
        **_CONSTANT_IN_THE_HASH,
    }
    if extras is None:
        extras = extras_to_freeze(served_model(endpoint, model_name(model)))
    if extras:
        spec["extras"] = extras
    return spec


def settings_of(version: JudgeVersion) -> dict[str, Any]:
    """The arguments of `define_judge`, after the study and the name, that describe this version."""
    if version.is_jury:
        raise InputError("A jury has no settings of its own. Change a member, and make the jury again.")
    if version.run_elsewhere:
        raise InputError("This judge was run elsewhere, so it has no settings to change.")
    return {
        "endpoint": version.endpoint,
        "model": version.model,
        "max_tokens": version.spec.get("max_tokens"),
        "max_questions": version.spec.get("max_questions"),
        "guidance": version.spec.get("guidance", ""),
        "examples": examples_of(version),
        "rubric_version": version.rubric_version if version.is_auxiliary else None,
        "extras": version.spec.get("extras", {}),
        **version.spec["sampling"],
    }


def revise_judge(judge: Judge, *, add_examples: Sequence[Example] = (), **changes: Any) -> Judge:
    """A new version, with `changes` to any argument of `define_judge`. With a new `name`, this judge stays."""
    settings: dict[str, Any] = {"name": judge.name} | settings_of(judge.version) | changes
    is_moved = (settings["endpoint"], settings["model"]) != (judge.version.endpoint, judge.version.model)
    if is_moved and "extras" not in changes:
        settings["extras"] = None
    settings["examples"] = [*settings["examples"], *add_examples]
    return define_judge(judge.study, **settings)


def _sampling(temperature: float | None, seed: int | None, reasoning_effort: str) -> dict[str, Any]:
    if temperature is not None and not 0 <= temperature <= 2:
        raise InputError(f"The temperature runs from 0 to 2, not {temperature}.")
    if seed is not None and not 0 <= seed < 2**53:
        raise InputError(f"The seed runs from 0 to {2**53 - 1}, not {seed}.")
    if not re.fullmatch(r"[a-z]{0,20}", reasoning_effort):
        raise InputError("The reasoning effort is one word in lower case, such as low or high.")
    given = {
        "temperature": None if temperature is None else abs(float(temperature)),
        "seed": seed,
        "reasoning_effort": reasoning_effort or None,
    }
    return {name: value for name, value in given.items() if value is not None}


def freeze_version(
    study: Study, spec: dict[str, Any], endpoint: Endpoint | None, rubric_version: RubricVersion | None = None
) -> tuple[JudgeVersion, bool]:
    rubric_version = rubric_version or study.rubric_version
    spec = spec | {"rubric": rubric_version.hash}
    return study.judge_versions.get_or_create(
        hash=content_hash(spec),
        defaults={"spec": spec, "endpoint": endpoint, "rubric_version": rubric_version},
    )


def name_version(study: Study, name: str, version: JudgeVersion) -> Judge:
    if not 0 < len(name.strip()) <= 100 or not name.isprintable():
        raise InputError("A judge's name is one line of up to 100 characters.")
    judge = study.judges.update_or_create(name=name.strip(), defaults={"version": version})[0]
    judge.history.add(version)
    return judge


def find_judge(study: Study, name: str) -> Judge:
    if judge := study.judges.select_related("version").filter(name=name).first():
        return judge
    known = ", ".join(study.judges.values_list("name", flat=True)) or "none yet"
    raise InputError(f"The study has no judge {name!r} (judges: {known}).")


def require_current_rubric(study: Study, judge: Judge) -> None:
    if judge.version.is_auxiliary:
        raise InputError(f"The judge {judge.name!r} answers a rubric of its own, and not the study's.")
    if judge.version.spec["rubric"] != study.rubric_version.hash:
        raise InputError(
            f"The judge {judge.name!r} answers an earlier version of the rubric. "
            "Define it again to make a version for the current one."
        )
