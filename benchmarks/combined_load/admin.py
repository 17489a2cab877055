"""An admin who uses the pages as a browser does: follows redirects, fills in forms, polls for progress, downloads."""

import re
import time
from html.parser import HTMLParser
from http.client import HTTPConnection
from urllib.parse import urlencode, urljoin

from benchmarks.rating import CSRF

POLL_SECONDS = 1
_BOUNDARY = "a-boundary-that-no-transcript-holds"


class _Forms(HTMLParser):
    """The fields that each of a page's forms would send, by its action."""

    def __init__(self, page):
        super().__init__()
        self.by_action, self._fields, self._open = {}, {}, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self._fields = self.by_action.setdefault(given.get("action", ""), {})
        elif tag in ("select", "textarea"):
            self._open = given["name"]
        elif tag == "option" and ("selected" in given or self._open not in self._fields):
            self._fields[self._open] = given["value"]
        elif tag == "input" and ("checked" in given or given["type"] not in ("checkbox", "radio", "file")):
            self._fields[given["name"]] = given.get("value", "")

    def handle_data(self, data):
        if self._open and self.lasttag == "textarea":
            self._fields[self._open] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None


class Admin:
    def __init__(self, port, session, slug):
        self.port, self.cookie, self.study = (
            port,
            f"sessionid={session}; csrftoken={CSRF}",
            f"/studies/{slug}/",
        )

    def reword(self, position):
        self._visit(f"{self.study}rubric/")
        self._visit(f"{self.study}rubric/items/{position}/")
        self._submit("", text="Is the reply kind?")
        self._submit(f"{self.study}rubric/edit/", action="save")
        assert self.path == f"{self.study}rubric/", self.page

    def upload(self, file):
        self._visit(f"{self.study}data/")
        fields = {"kind": "transcripts", "csrfmiddlewaretoken": CSRF}
        part = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n'
        head = "".join(part % (name, "") + f"{value}\r\n" for name, value in fields.items())
        head += part % ("transcripts-sources", f'; filename="{file.name}"')

        def body():
            yield head.encode()
            with file.open("rb") as stream:
                yield from iter(lambda: stream.read(2**18), b"")
            yield f"\r\n--{_BOUNDARY}--\r\n".encode()

        self._visit(self.path, body(), f"multipart/form-data; boundary={_BOUNDARY}")
        self._follow_progress()
        assert "Nothing has been stored yet" in self.page, self.page

    def confirm_import(self):
        self._submit("", **{"import": ""})
        self._follow_progress()
        assert "The uploaded files have been deleted" in self.page, self.page

    def export(self, kind, file_format, **more):
        """Returns the file's size."""
        choose = f"{self.study}data/exports/"
        self._visit(f"{choose}?{urlencode({'kind': kind, 'file_format': file_format} | more)}")
        if not self.downloaded:
            assert "Make the file" in self.page, self.page
            self._submit(choose)
            self._follow_progress()
            self._visit(f"{self.path}file/")
        assert self.downloaded, self.page
        return self.downloaded

    def download(self, name):
        """As a program does, which expects the file in reply to its one request."""
        self._visit(f"{self.study}data/export/{name}")
        assert self.downloaded, self.page
        return self.downloaded

    def _submit(self, action, /, **changes):
        fields = _Forms(self.page).by_action[action] | changes
        self._visit(action or self.path, urlencode(fields), "application/x-www-form-urlencoded")

    def _follow_progress(self):
        while polled := re.search(r'hx-get="([^"]+/progress/)"', self.page):
            time.sleep(POLL_SECONDS)
            response = self._ask(polled[1], headers={"HX-Request": "true"})
            response.read()
            if response.headers.get("HX-Refresh"):
                self._visit(self.path)

    def _visit(self, path, body=None, content_type=None):
        response = self._ask(path, body, {"Content-Type": content_type} if body else {})
        if response.status == 302:
            self._visit(urljoin(path, response.headers["Location"]))
            return
        assert response.status == 200, (path, response.status)
        self.path, self.page, self.downloaded = path, "", 0
        if "attachment" in response.headers.get("Content-Disposition", ""):
            self.downloaded = sum(map(len, iter(lambda: response.read(2**20), b"")))
            assert not response.length, "The download broke off."
        else:
            self.page = response.read().decode()

    def _ask(self, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=600)
        connection.request("POST" if body else "GET", path, body, {"Cookie": self.cookie} | headers)
        return connection.getresponse()


def act_as_admin(port, session, slug, judge, position, file):
    """Returns each phase with its start. The monotonic clock is the same in every process."""
    admin, phases = Admin(port, session, slug), []
    for title, action in {
        "Rewording a question": lambda: admin.reword(position),
        "Uploading and checking": lambda: admin.upload(file),
        "Importing": admin.confirm_import,
        "Transcripts, jsonl": lambda: admin.export("transcripts", "jsonl"),
        "Verdicts, csv": lambda: admin.export("verdicts", "csv"),
        "Ratings, csv": lambda: admin.export("ratings", "csv"),
        "Scores, xlsx": lambda: admin.export("scores", "xlsx"),
        "Adjudications, csv": lambda: admin.export("adjudications", "csv"),
        "Vignettes, csv": lambda: admin.export("vignettes", "csv"),
        "A program's Parquet": lambda: admin.download(f"verdicts.parquet?judge={judge}"),
        "A program's csv": lambda: admin.download(f"verdicts.csv?judge={judge}"),
    }.items():
        started, size = time.monotonic(), action()
        phases.append((title + (f" ({size / 1e6:,.0f} MB)" if size else ""), started))
    return phases
