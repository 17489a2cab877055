"""The forms on a page, filled in and sent as a browser would send them."""

from collections import defaultdict
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

from django.test import Client

from tests.support.studies import PASSWORD

_TYPED = {"number": "2", "url": "http://127.0.0.1:1/v1", "email": "someone@example.org", "password": PASSWORD}


@dataclass
class Form:
    page: str
    action: str
    fields: dict = field(default_factory=dict)
    # (name, value, address) for each button that submits it.
    buttons: list = field(default_factory=list)
    files: list = field(default_factory=list)

    def send(self, client, button=0, follow=False, **typed):
        name, value, action = self.buttons[button]
        data = self.fields | ({name: value} if name else {}) | typed
        headers = {"Referer": f"http://testserver{self.page}", "Origin": "http://testserver"}
        return client.post(action or self.action, data, headers=headers, follow=follow)


class _Forms(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.page, self.found, self.form, self.open = page, [], None, None
        # By a form's id, since a button or an input may be anywhere on the page.
        self.buttons, self.fields = defaultdict(list), defaultdict(dict)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, kind = attrs.get("name"), attrs.get("type", "text")
        if tag == "form" and attrs.get("method") == "post":
            self.found.append(form := Form(self.page, urljoin(self.page, attrs.get("action", ""))))
            self.form, form.buttons = form, self.buttons[attrs.get("id") or id(form)]
            form.fields = self.fields[attrs.get("id") or id(form)]
        elif name and tag == "input" and "form" in attrs:
            self._input(self.fields[attrs["form"]], name, kind, attrs)
        elif tag == "button" and "form" in attrs:
            self.buttons[attrs["form"]].append((name, attrs.get("value", ""), None))
        elif self.form is None or "disabled" in attrs:
            return
        elif tag == "button" and kind != "button":
            action = attrs.get("formaction") and urljoin(self.page, attrs["formaction"])
            self.form.buttons.append((name, attrs.get("value", ""), action))
        elif (
            tag == "option"
            and attrs.get("value")
            and ("selected" in attrs or not self.form.fields[self.open])
        ):
            self.form.fields[self.open] = [attrs["value"]] * ("selected" in attrs or self.is_required)
        elif name and tag in ("select", "textarea"):
            self.open, self.is_required, self.form.fields[name] = name, "required" in attrs, []
        elif name and tag == "input":
            self._input(self.form.fields, name, kind, attrs)

    def _input(self, fields, name, kind, attrs):
        is_required = "required" in attrs
        if kind == "file":
            self.form.files.append(name)
        elif kind == "checkbox" and ("checked" in attrs or is_required):
            fields.setdefault(name, []).append(attrs.get("value", "on"))
        elif kind == "radio" and ("checked" in attrs or (is_required and name not in fields)):
            fields[name] = [attrs["value"]]
        elif kind not in ("checkbox", "radio"):
            typed = _TYPED.get(kind, "typed") if is_required else ""
            fields.setdefault(name, []).append(attrs.get("value") or typed)

    def handle_data(self, data):
        if self.form and self.open and self.lasttag == "textarea" and data.strip():
            self.form.fields[self.open] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        if tag == "textarea" and self.form and self.is_required and not self.form.fields[self.open]:
            self.form.fields[self.open] = ["Typed."]
        if tag in ("select", "textarea"):
            self.open = None
        elif tag == "form":
            self.form = None


def forms_in(response, page=None):
    """What is required and has no value gets a made-up one."""
    parser = _Forms(page or response.request["PATH_INFO"])
    parser.feed(response.content.decode())
    return parser.found


def form_with(client, page, name):
    """The first on the page with this field or button."""
    forms = forms_in(client.get(page), page)
    return next(
        form for form in forms if name in form.fields or name in [button[0] for button in form.buttons]
    )


def browser_of(user):
    """Unlike the usual test client, it must send a form's CSRF token."""
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    return client


def confirm(client, response, **options):
    """Agrees to the page that asks before something is lost."""
    assert "submissions/confirm.html" in [template.name for template in response.templates]
    return forms_in(response)[-1].send(client, **options)
