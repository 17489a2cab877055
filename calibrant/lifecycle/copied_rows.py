"""The rows of a study's next edition: read at one moment, and then written in steps under a hidden study."""

import pickle
from collections.abc import Iterator
from functools import partial
from graphlib import TopologicalSorter
from tempfile import TemporaryFile
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection

from analytics.guidance.models import Proposal
from analytics.models import AnchorSet
from annotate.carrying_ratings import copy_answers_between
from annotate.models import Answer, Rating
from calibrant.lifecycle.copy_rules import COPIED, WHOLE, Copy, Rule
from judges.models import JudgeVersion
from simulation.models import VignetteExposure
from simulation.vignettes.exposure_report import sent_to_judges
from studies.bulk import batches_of, insert_rows
from studies.files.temporary import append_pickled
from studies.hidden import Discarded, Hidden
from studies.holdings import Table, links_of, paths_to_study, rows_of, target_of
from studies.models import Membership, Study
from studies.moments import one_moment
from studies.steps import Steps
from studies.transcripts.models import Purpose, Transcript

_BATCH = 500


class CopiedRows:
    """Roles are left to the last transaction, so that the hidden study is nobody's."""

    def __init__(self, original: Study, keep_cohort: bool, hidden: Hidden) -> None:
        self.hidden = hidden
        # By table, the ids of the rows that are copied.
        self.chosen: dict[Table, list[int]] = {Study: [original.pk]}
        # The answers of a submitted rating never change, and so are copied within the database.
        rules = [each for each in _rules_in_order() if each[0] not in (Answer, Membership)]
        with TemporaryFile() as spool:
            with one_moment():
                self.source = source = Study._base_manager.get(pk=original.pk)
                if source.moving_from is not None:
                    raise Discarded
                self.holdout_events = source.holdout_events.count()
                ids: dict[Table, dict[int, int]] = {Study: {source.pk: hidden.study.pk}}
                self.copy = Copy(source, keep_cohort, _needed_transcripts(source), ids)
                for table, rule in rules:
                    self.chosen[table] = self._choose(table, rule)
                    for batch in batches_of(self.chosen[table], _BATCH):
                        rows = table._base_manager.filter(pk__in=batch).order_by("pk").values_list()
                        append_pickled(list(rows), spool)
                sent = list(sent_to_judges(source))
            spool.seek(0)
            for table, rule in rules:
                self._write(table, rule, (pickle.load(spool) for _ in batches_of(self.chosen[table], _BATCH)))
        pairs = [(new, old) for old, new in self.copy.ids[Rating].items()]
        Steps(hidden.step).write(pairs, partial(copy_answers_between, "rating_id"))
        self._record_judges_as_recipients(sent)

    def is_current(self) -> bool:
        """What was done with the holdout meanwhile was not logged in the hidden edition."""
        return self.holdout_events == self.source.holdout_events.count()

    def _choose(self, table: Table, rule: Rule) -> list[int]:
        required = [link for link in _links_within(table) if not link.null]
        parents = [set(self.chosen.get(target_of(link), ())) for link in required]
        candidates = rows_of(table, self.source).filter(rule.keeps(self.copy)).order_by("pk")
        return [
            pk
            for pk, *targets in candidates.values_list("pk", *(link.attname for link in required))
            if all(target in ids for target, ids in zip(targets, parents, strict=True))
            and (table is not Transcript or pk in self.copy.needed)
        ]

    def _write(self, table: Table, rule: Rule, batches: Iterator[list[tuple[Any, ...]]]) -> None:
        """Rows are inserted as they are, with their dates and in their order, which seals and hashes depend on."""
        copy, meta, links = self.copy, table._meta, _links_within(table)
        names = [each.attname for each in meta.concrete_fields]
        fields = [each for each in meta.concrete_fields if each is not meta.auto_field]
        insert = partial(insert_rows, meta.db_table, [str(each.column) for each in fields])

        def copy_of(values: tuple[Any, ...]) -> list[Any]:
            row = table.from_db(DEFAULT_DB_ALIAS, names, values)
            for link in links:
                setattr(row, link.attname, copy.ids.get(target_of(link), {}).get(getattr(row, link.attname)))
            rule.amend(row, copy)
            return [each.get_db_prep_save(getattr(row, each.attname), connection) for each in fields]

        steps = Steps(self.hidden.step)
        for batch in batches:
            steps.write(list(map(copy_of, batch)), insert)
        made = list(rows_of(table, self.hidden.study).order_by("pk").values_list("pk", flat=True))
        if len(made) != len(self.chosen[table]):
            raise Discarded
        copy.ids[table] = dict(zip(self.chosen[table], made, strict=True))

    def _record_judges_as_recipients(self, exposures: list[Any]) -> None:
        """The exposure log reads these from the judges' calls, which are not copied."""
        study = self.hidden.study
        members = dict(study.vignettes.filter(membership__isnull=False).values_list("key", "pk"))
        known = set(rows_of(VignetteExposure, study).values_list("vignette", "base_url", "model", "role"))
        rows = [
            (*key, connection.ops.adapt_datetimefield_value(sent.first_sent))
            for sent in exposures
            if sent.vignette in members
            and (key := (members[sent.vignette], sent.base_url, sent.model, sent.role)) not in known
        ]
        columns = ["vignette_id", "base_url", "model", "role", "at"]
        Steps(self.hidden.step).write(rows, partial(insert_rows, VignetteExposure._meta.db_table, columns))


def _links_within(table: Table) -> list[Any]:
    return [
        link for link in links_of(table) if target_of(link) is Study or target_of(link) in paths_to_study()
    ]


def _needed_transcripts(study: Study) -> set[int]:
    submitted = Rating.objects.filter(assignment__study=study, revision__isnull=False)
    joins = (JudgeVersion.examples.through, JudgeVersion.fitted_on.through, Proposal.read.through)
    return set().union(
        submitted.values_list("assignment__transcript", flat=True),
        study.transcripts.filter(purpose=Purpose.PRACTICE).values_list("pk", flat=True),
        *(rows_of(join, study).values_list("transcript", flat=True) for join in joins),
        *rows_of(AnchorSet, study).values_list("transcript_ids", flat=True),
    )


def _rules_in_order() -> list[tuple[Table, Rule]]:
    # The table behind a many-to-many field follows the rows that it joins.
    rules = {table: WHOLE for table in paths_to_study() if table._meta.auto_created} | COPIED
    needs = {table: [*map(target_of, links_of(table)), *rule.follows] for table, rule in rules.items()}
    return [(table, rules[table]) for table in TopologicalSorter(needs).static_order() if table in rules]
