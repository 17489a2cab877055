"""Entering configurations in a study, and withdrawing them."""

from typing import Any

from runs.endpoints import served_model
from runs.extras import extras_to_freeze
from simulation.conversations.grid import Grid, Model, builtin_variants
from simulation.conversations.moves import is_move, move
from simulation.conversations.pending import add_conversations, discard, simulation_locked, targets_of
from simulation.conversations.protocols import define_protocol, endpoint_for, protocol_of
from simulation.models import Target
from studies.errors import InputError
from studies.files.notes import listed, quoted
from studies.models import Study
from studies.transcripts.models import Configuration

MAX_TOKENS = 4096
MAX_TOKENS_WITH_REASONING = 16_384


def prompt_variants(study: Study) -> dict[str, str]:
    return builtin_variants() | dict(targets_of(study).values_list("configuration__prompt", "system_prompt"))


def enter_grid(study: Study, grid: Grid, notes: list[str], losses: list[str] | None = None) -> list[Target]:
    """All of the grid, or none of it. Adds to `losses` whatever a change of settings threw away."""
    losses = [] if losses is None else losses
    with simulation_locked(study):
        if grid.patient:
            define_protocol(study, grid.patient, losses)
        elif protocol_of(study) is None:
            raise InputError("The study has no patient model yet. Name one, in a grid file under `patient`.")
        if shipped := grid.prompts.keys() & builtin_variants():
            raise InputError(f"{listed(sorted(shipped))} is a built-in prompt. Give yours another name.")
        variants = prompt_variants(study) | grid.prompts
        notes += [
            f"{each.model}: {each.http.caution}" for each in grid.models if each.http and each.http.caution
        ]
        targets = [
            _enter(study, model, prompt, level, variants, notes, losses)
            for model in grid.models
            for prompt, level in model.cells()
        ]
        # Matched pairs are found by a variant's name, so a name stands for one text in the whole study.
        for name, text in grid.prompts.items():
            if targets_of(study).filter(configuration__prompt=name).exclude(system_prompt=text).exists():
                raise InputError(
                    f"The study has another prompt named {quoted(name)}. Give this one a new name."
                )
    return targets


def keep_unlisted(targets: list[Target]) -> None:
    """For a simulation that is to be unlisted. It unlists no transcript, since that must be accounted for."""
    for target in targets:
        configuration = target.configuration
        if not configuration.own_transcripts().listed().exists():
            target.unlisted = True
            target.save(update_fields=["unlisted"])
        elif not target.unlisted and target.conversations.filter(transcript=None).exists():
            raise InputError(
                f"{configuration.name} has listed transcripts, so the rest cannot be simulated unlisted. "
                "Unlist the configuration first, or leave it out."
            )


def withdraw(study: Study, target: Target) -> list[str]:
    """Returns what was lost, in words."""
    with simulation_locked(study):
        configuration = target.configuration
        if configuration.own_transcripts().exists():
            raise InputError(f"{configuration.name} has transcripts, so it stays in the study.")
        losses = [f"{configuration.name} and its settings are removed from the study."]
        losses += discard(target.conversations.all(), configuration.name)
        target.delete()
        # It may have transcripts from an earlier edition.
        if not configuration.transcripts.exists():
            configuration.delete()
    return losses


def _enter(
    study: Study,
    model: Model,
    prompt: str,
    level: str,
    variants: dict[str, str],
    notes: list[str],
    losses: list[str],
) -> Target:
    if prompt not in variants:
        raise InputError(f"There is no prompt {quoted(prompt)}; use {listed(variants)}, or define it.")
    configuration = Configuration.objects.get_or_create(
        study=study,
        model=model.model,
        provider=model.provider,
        release=model.release,
        prompt=prompt,
        reasoning=level,
    )[0]
    settings: dict[str, Any] = {
        "system_prompt": variants[prompt],
        "temperature": model.temperature,
        "max_tokens": model.max_tokens or (MAX_TOKENS_WITH_REASONING if level else MAX_TOKENS),
    }
    endpoint, repeats = endpoint_for(model), model.repeats
    settings["extras"] = extras_to_freeze(served_model(endpoint, model.model))
    if earlier := Target.objects.filter(configuration=configuration).first():
        is_frozen_here = earlier.endpoint == endpoint and configuration.own_transcripts().exists()
        if is_frozen_here and earlier.extras != settings["extras"]:
            settings["extras"] = earlier.extras
            notes.append(
                f"{configuration.name} has transcripts, so it keeps the extras that they were made with. "
                "To try its endpoint's present ones, enter it as another release."
            )
        changed = [name for name, value in settings.items() if getattr(earlier, name) != value]
        if earlier.endpoint.http and endpoint.http:
            # The body may choose the chatbot's version, and the path what is kept as its reply.
            changed += [
                name for name in ("body", "reply") if earlier.endpoint.http[name] != endpoint.http[name]
            ]
        if (
            changed == ["extras"]
            and earlier.endpoint != endpoint
            and configuration.own_transcripts().exists()
        ):
            raise InputError(
                f"{configuration.name} has transcripts, so its extras cannot change, and {endpoint} has others. "
                "To move it, give that endpoint the extras that it had. Or enter it as a new release."
            )
        if changed:
            losses += _start_afresh(earlier, changed)
            notes.append(
                f"{configuration.name} was in the study already, and has a new {', '.join(changed)}."
            )
        elif is_move(earlier.endpoint, endpoint):
            losses += move(earlier, endpoint)
        if earlier.endpoint != endpoint:
            notes.append(
                f"{configuration.name} is now called at {endpoint}, and is taken to be the same model."
            )
        earlier.conversations.filter(repeat__gt=repeats, run=None).delete()
        repeats = max([repeats, *earlier.conversations.values_list("repeat", flat=True).distinct()])
        if repeats != model.repeats:
            notes.append(f"{configuration.name} keeps its {repeats} repeats, since a run has taken them up.")
    elif configuration.own_transcripts().exists():
        raise InputError(
            f"{configuration.name} already has imported transcripts. "
            "Give this one another release, provider or prompt name."
        )
    target = Target.objects.update_or_create(
        configuration=configuration, defaults=settings | {"endpoint": endpoint, "repeats": repeats}
    )[0]
    add_conversations(study, target)
    return target


def _start_afresh(target: Target, changed: list[str]) -> list[str]:
    if target.configuration.own_transcripts().exists():
        raise InputError(
            f"{target.configuration.name} has transcripts, so its {', '.join(changed)} cannot change. "
            "Enter it as a new release, or under a new prompt name."
        )
    return discard(target.conversations.all(), target.configuration.name)
