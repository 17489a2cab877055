"""The catalogues of translations, kept without gettext's programs.

python -m tests.support.catalogues

adds new messages to each `.po` file, drops those that are gone, compiles it, and lists what is left to translate.
"""

import ast
import os
import re
import sys

import django
import polib
from django.conf import settings
from django.template import engines
from django.templatetags.i18n import BlockTranslateNode, TranslateNode
from django.utils.translation import to_locale

from tests.shared_data import CHECKOUT

_FUNCTIONS = {"gettext", "gettext_lazy", "gettext_noop"}
_PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%%|%|\{\w+\}|</?\w+>|[<>&]")


def catalogue_paths():
    codes = [code for code, _ in settings.LANGUAGES if code != settings.LANGUAGE_CODE]
    return [CHECKOUT / "calibrant/locale" / to_locale(code) / "LC_MESSAGES/django.po" for code in codes]


def marked_messages():
    """(context, message, plural), with the file that first has it."""
    found = {}
    packages = [path.parent for path in CHECKOUT.glob("*/__init__.py") if path.parent.name != "tests"]
    for path in sorted((CHECKOUT / "templates").rglob("*.*")) + sorted(
        path for package in packages for path in package.rglob("*.py")
    ):
        source = path.read_text(encoding="utf-8")
        read, sign = (_in_python, "gettext") if path.suffix == ".py" else (_in_template, "translate ")
        for message in read(source) if sign in source else ():
            found.setdefault(message, str(path.relative_to(CHECKOUT)))
    return found


def _in_python(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in _FUNCTIONS:
            assert not isinstance(node.args[0], ast.JoinedStr), "An f-string cannot be translated."
            if isinstance(node.args[0], ast.Constant):
                yield None, node.args[0].value, ""


def _in_template(source):
    nodes = engines["django"].from_string(source).template.nodelist
    for node in nodes.get_nodes_by_type((TranslateNode, BlockTranslateNode)):
        context = node.message_context and str(node.message_context.var)
        if isinstance(node, TranslateNode):
            yield context, str(node.filter_expression.var.literal).replace("%", "%%"), ""
        else:
            yield context, node.render_token_list(node.singular)[0], node.render_token_list(node.plural)[0]


def key_of(entry):
    return entry.msgctxt, entry.msgid, entry.msgid_plural


def faults_in(catalogue):
    """A translation must keep its message's placeholders and markup, and add none: it is not escaped."""
    for entry in catalogue:
        wanted = set(_PLACEHOLDER.findall(entry.msgid))
        if not entry.translated():
            yield f"Not translated: {entry.msgid}"
        elif any(
            set(_PLACEHOLDER.findall(text)) != wanted
            for text in entry.msgstr_plural.values() or [entry.msgstr]
        ):
            yield f"Other placeholders than the English: {entry.msgid}"
        elif '"' in "".join([entry.msgstr, *entry.msgstr_plural.values()]):
            yield f"A straight quotation mark would end an attribute: {entry.msgid}"


def update(path, messages):
    catalogue = polib.pofile(str(path), wrapwidth=110)
    known = {key_of(entry): entry for entry in catalogue}
    forms = int(re.search(r"nplurals=(\d+)", catalogue.metadata["Plural-Forms"])[1])
    catalogue.clear()
    for (context, message, plural), file in messages.items():
        blanks = dict.fromkeys(range(forms if plural else 0), "")
        new = polib.POEntry(msgctxt=context, msgid=message, msgid_plural=plural, msgstr_plural=blanks)
        entry = known.get((context, message, plural), new)
        entry.occurrences = [(file, "")]
        catalogue.append(entry)
    catalogue.save()
    catalogue.save_as_mofile(str(path.with_suffix(".mo")))
    return [f"{path.parts[-3]}: {fault}" for fault in faults_in(catalogue)]


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
    django.setup()
    marked = marked_messages()
    sys.exit("\n".join(fault for path in catalogue_paths() for fault in update(path, marked)) or None)
