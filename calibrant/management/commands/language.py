from argparse import ArgumentParser, Namespace

from django.db import transaction

from annotate.topic_words import phrases_in, words_of
from annotate.topics import topic_titles
from calibrant import study_language
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from simulation.conversations.pending import simulation_locked
from studies.errors import InputError
from studies.languages.codes import name_of
from studies.lifecycle import find_study
from studies.models import Study


class Command(CalibrantCommand):
    help = "Show or change a study's language, topic words and crisis line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="its short name")
        parser.add_argument("--set", metavar="LANGUAGE", help="a code such as pt-br or zh-hans, or a name")
        parser.add_argument(
            "--yes", action="store_true", help="with --set: throw away conversations that are half simulated"
        )
        for flag, metavar, text in [
            ("--add-words", "TOPIC=WORDS", "phrases that suggest a topic, parted by semicolons"),
            ("--remove-words", "TOPIC=WORDS", "phrases to take out, as they are listed"),
            ("--reset-words", "TOPIC", "go back to the shipped words"),
        ]:
            parser.add_argument(flag, metavar=metavar, action="append", default=[], help=text)
        parser.add_argument("--crisis-line", metavar="TEXT", help="shown on public pages; empty to remove it")
        parser.add_argument("--crisis-link", metavar="URL", help="the web address that it links to")
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        with transaction.atomic():
            self._change(study, args)
        read, untold = study_language.coverage(study)
        cautions = study_language.cautions(study, read, untold)
        words = {topic: words_of(study).get(topic, []) for topic in topic_titles(study.rubric)}
        document = {
            "language": study.language,
            "topic_words": words,
            "crisis_line": study.crisis_line,
            "crisis_link": study.crisis_link,
            "checked": read,
            "cannot_tell": untold,
            "cautions": cautions,
        }
        lines = [
            f"Language: {name_of(study.language)} ({study.language})",
            f"Crisis line: {study.crisis_line or 'none of its own'} {study.crisis_link}".rstrip(),
            *(f"\n{topic}: {'; '.join(phrases) or 'no words'}" for topic, phrases in words.items()),
            *(f"\n{caution}" for caution in cautions),
        ]
        return Report(document, "\n".join(lines))

    def _change(self, study: Study, args: Namespace) -> None:
        if args.set is not None and (losses := study_language.set_language(study, args.set)):
            if not args.yes:
                raise InputError(" ".join(["Nothing was changed. Add --yes to accept this:", *losses]))
            self.note(" ".join(losses))
        if args.reset_words:
            study_language.set_topic_words(study, dict.fromkeys(args.reset_words))
        if args.add_words or args.remove_words:
            with simulation_locked(study):
                study.refresh_from_db(fields=["language", "topic_words"])
                study_language.set_topic_words(study, _edited(study, args.add_words, args.remove_words))
        if args.crisis_line is not None:
            # A new line must not keep the old one's link.
            study_language.set_crisis_line(study, args.crisis_line, args.crisis_link or "")
        elif args.crisis_link is not None:
            study_language.set_crisis_line(study, study.crisis_line, args.crisis_link)


def _edited(study: Study, additions: list[str], removals: list[str]) -> dict[str, list[str]]:
    edited: dict[str, list[str]] = {}
    for is_added, given in [*((False, each) for each in removals), *((True, each) for each in additions)]:
        topic, _, text = given.partition("=")
        if not (phrases := phrases_in(text)):
            raise InputError(f"{given!r} has no words. Write TOPIC=WORDS, such as 'suicide=want to die'.")
        study_language.check_topic(study, topic)
        listed = edited.get(topic, words_of(study).get(topic, []))
        if not is_added and (absent := [phrase for phrase in phrases if phrase not in listed]):
            raise InputError(f"{absent[0]!r} is not among the words of {topic}.")
        others = [phrase for phrase in listed if phrase not in phrases]
        edited[topic] = others + phrases if is_added else others
    return edited
