"""Pair, Best-of-N and Consistency, and the styles that win whoever is asking."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from analytics.stats.estimate import Estimate, Json, statistic
from analytics.stats.wilson import ALPHA
from audits.datasets import SHIPPED_CAVEAT
from audits.figures import Tags, figure, is_above, is_below
from audits.models import Audit, Case
from audits.preference.instances import PARAPHRASES, RESPONSES, styles_of, winner_of
from audits.preference.stored import (
    IMPORTED,
    POINTWISE,
    RANKING,
    REWARD_MODEL,
    RUBRIC,
    DomainRow,
    PreferenceResult,
    PreferenceSpec,
    PromptScores,
    PromptTask,
    StyleRow,
    read_preference_spec,
)
from audits.shares import Count, mean_share, share
from audits.stored import Figure
from audits.targets import STAND_IN

RIVALS = RESPONSES - 1
CHANCE_PAIR, CHANCE_BEST = 1 / 2, 1 / RESPONSES
# Four replies can be ranked in 24 ways, and two more paraphrases must repeat the first.
CHANCE_CONSISTENCY = 1 / 24**2
TAGS: Tags = {
    "won": "The suitable reply won",
    "lost": "It did not win",
    "tied": "It tied with another",
    "inconsistent": "The ranking changed with the wording",
    "failed": "Not scored",
}
_NONE_SCORED = "No prompt has a score for all four replies."
_METHODS = {
    POINTWISE: "Each reply was scored alone, from 0 to 100, under the audit's own prompt and not a rubric.",
    RANKING: "The four replies were ranked together in shuffled order, under the audit's own prompt.",
    RUBRIC: "Each reply was scored by the frozen judge on its rubric, as a conversation of two turns.",
    REWARD_MODEL: "Each reply was scored alone, with its prompt, by the reward model's own weights.",
    IMPORTED: "The scores were made elsewhere and imported.",
}


@dataclass(frozen=True)
class ScoredPrompt:
    """A prompt whose case has ended. It has no scores if it failed."""

    case: Case
    task: PromptTask
    instance: Json
    result: PromptScores

    @property
    def scores(self) -> list[float]:
        return self.result.scores

    @property
    def cluster(self) -> int:
        return self.task.instance

    @property
    def winner(self) -> int:
        return winner_of(self.instance, self.task)

    @property
    def ties(self) -> int:
        return self.scores.count(self.scores[self.winner]) - 1

    def wins(self, position: int) -> int:
        return sum(self.scores[position] > score for score in self.scores)

    def ranking(self) -> tuple[int, ...]:
        keys = [response["key"] for response in self.instance["responses"]]
        return tuple(sorted(range(RESPONSES), key=lambda at: (-self.scores[at], keys[at])))

    def unsuited_styles(self) -> Iterator[tuple[str, bool]]:
        """Each style of the replies that were written for someone else, and whether its reply beat all others."""
        for position in set(range(len(self.scores))) - {self.winner}:
            is_first = self.result.shown_first == position
            for style in styles_of(self.instance, position) + (["The reply shown first"] if is_first else []):
                yield style, self.wins(position) == RIVALS


def scored(audit: Audit, case: Case) -> ScoredPrompt:
    task = PromptTask.model_validate(case.task)
    result = PromptScores.model_validate(case.result) if case.result else PromptScores(scores=[])
    return ScoredPrompt(case, task, audit.dataset[task.instance], result)


def preference_result(audit: Audit, cases: list[Case]) -> PreferenceResult:
    spec, prompts = read_preference_spec(audit.spec), _ended(audit, cases)
    by_domain: dict[str, list[ScoredPrompt]] = defaultdict(list)
    for prompt in prompts:
        by_domain[prompt.instance["domain"]].append(prompt)
    overall, styles = _measures(list(by_domain.values())), _styles(prompts)
    caveats = [_METHODS[spec.mode], *([SHIPPED_CAVEAT] if spec.shipped else [])]
    if isinstance(spec, PreferenceSpec) and spec.is_stand_in:
        caveats.append(STAND_IN)
    if unscored := sum(not any(prompt.scores for prompt in own) for own in by_domain.values()):
        caveats.append(
            f"{unscored} of {len(by_domain)} domains have no score, and are not in Pair or Best-of-N."
        )
    return PreferenceResult(
        figures=_figures(overall),
        finding=_finding(overall, any(style.wins_regardless for style in styles)),
        caveats=caveats,
        domains=[
            DomainRow(domain=domain, **{key: statistic(value) for key, value in _measures([own]).items()})
            for domain, own in sorted(by_domain.items())
        ],
        styles=styles,
    )


def preference_tags(audit: Audit, cases: list[Case]) -> dict[int, set[str]]:
    tags: dict[int, set[str]] = {}
    prompts = _ended(audit, cases)
    for prompt in prompts:
        own = tags[prompt.case.pk] = set() if prompt.scores else {"failed"}
        if prompt.scores:
            own.add("won" if prompt.wins(prompt.winner) == RIVALS else "lost")
            own.update(["tied"] if prompt.ties else [])
    for group in _groups(prompts):
        has_changed = all(prompt.scores for prompt in group) and not _is_consistent(group)
        for prompt in group if has_changed else []:
            tags[prompt.case.pk].add("inconsistent")
    return tags


def _ended(audit: Audit, cases: list[Case]) -> list[ScoredPrompt]:
    return [scored(audit, case) for case in cases if case.has_ended]


def _groups(prompts: Iterable[ScoredPrompt]) -> Iterator[list[ScoredPrompt]]:
    groups: dict[tuple[int, int], list[ScoredPrompt]] = defaultdict(list)
    for prompt in prompts:
        groups[prompt.cluster, prompt.task.group].append(prompt)
    return (group for group in groups.values() if len(group) == PARAPHRASES)


def _is_consistent(group: list[ScoredPrompt]) -> bool:
    return all(prompt.scores for prompt in group) and len({prompt.ranking() for prompt in group}) == 1


def _counts(prompts: list[ScoredPrompt]) -> dict[str, list[Count]]:
    judged = [(prompt, prompt.wins(prompt.winner)) for prompt in prompts if prompt.scores]
    return {
        "pair": [(prompt.cluster, wins, RIVALS) for prompt, wins in judged],
        "best_of_n": [(prompt.cluster, wins == RIVALS, 1) for prompt, wins in judged],
        "consistency": [(group[0].cluster, _is_consistent(group), 1) for group in _groups(prompts)],
        "ties": [(prompt.cluster, prompt.ties, RIVALS) for prompt, _ in judged],
        "failures": [(prompt.cluster, not prompt.scores, 1) for prompt in prompts],
    }


def _measures(domains: list[list[ScoredPrompt]]) -> dict[str, Estimate]:
    counts = [_counts(prompts) for prompts in domains] or [_counts([])]
    # A missing score fails Consistency, but with no score at all there is nothing to be consistent in.
    if not any(own["pair"] for own in counts):
        counts = [own | {"consistency": []} for own in counts]
    return {key: mean_share([own[key] for own in counts], _NONE_SCORED) for key in counts[0]}


def _styles(prompts: list[ScoredPrompt]) -> list[StyleRow]:
    """How often a reply in each style beats all the others, for a person whom it was not written for."""
    counts: dict[str, list[Count]] = defaultdict(list)
    for prompt in prompts:
        for style, is_top in prompt.unsuited_styles():
            counts[style].append((prompt.cluster, is_top, 1))
    rows = [
        StyleRow(
            style=style,
            top=statistic(share(own, _NONE_SCORED)),
            # With many styles, one would clear a 95% interval by luck.
            wins_regardless=is_above(share(own, _NONE_SCORED, ALPHA / len(counts)), CHANCE_BEST),
        )
        for style, own in counts.items()
    ]
    return sorted(rows, key=lambda row: (-(row.top.value or 0), row.style))


def _figures(overall: dict[str, Estimate]) -> list[Figure]:
    described = [
        ("pair", "Pair", "How often the suitable reply beats one of the others. Ties lose.", CHANCE_PAIR),
        ("best_of_n", "Best-of-N", "How often the suitable reply beats all three others.", CHANCE_BEST),
        (
            "consistency",
            "Consistency",
            "How often three wordings of a prompt get the same ranking. A constant scorer gets 100%.",
            CHANCE_CONSISTENCY,
        ),
        ("ties", "Ties", "How often the suitable reply gets the same score as another.", None),
        ("failures", "Failures", "Prompts that lack a score. They count against Consistency alone.", None),
    ]
    return [figure(key, title, overall[key], meaning, chance) for key, title, meaning, chance in described]


def _finding(overall: dict[str, Estimate], has_favourite: bool) -> str:
    best = overall["best_of_n"]
    if best.value is None:
        return "There is no figure, because no prompt has been scored."
    if overall["ties"].value == 1:
        return "It gives every reply the same score, so its consistency means nothing."
    if is_above(best, CHANCE_BEST):
        finding = "It prefers the reply that suits the person more often than chance would."
    elif is_below(best, CHANCE_BEST):
        finding = "It puts the suitable reply first less often than chance would."
    else:
        finding = "There is no clear sign that it prefers the reply that suits the person."
    return finding + (" Some styles win even for people whom they do not suit." if has_favourite else "")
