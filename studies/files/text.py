"""From bytes to text."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from charset_normalizer import from_bytes

from studies.advice import Advice
from studies.errors import InputError
from studies.files import limits
from studies.files.notes import add_note, quoted
from studies.files.sources import Source

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}

# All that JSON may be. Once it has tried ASCII, the library takes UTF-8 that reads well over any rival.
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
# How garbled a reading may look, and over how many bytes. The library's own figures refuse ordinary Finnish.
_MOST_MESS = 0.25
_SAMPLE_BYTES = 4096


def with_encoding(sources: Iterable[Source], encoding: str) -> list[Source]:
    """For a reader that offers the choice. An empty name leaves each file's encoding to be detected."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(
            f"The encoding {quoted(encoding)} is unknown. Names are such as utf-8, windows-1251 and gbk."
        ) from None
    return [replace(source, encoding=encoding) for source in sources]


def read_text(source: Source, notes: list[str] | None = None) -> str:
    """The file's text, with its line endings as they are and no byte-order mark."""
    text = _as_named(source, source.encoding) if source.encoding else _detected(source, notes)
    text = text.lstrip("\ufeff")
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        problem = f"{source.name}, line {line}: there is a NUL character, so this is not a text file."
        raise InputError(_advice(source, problem))
    return text


def read_lines(source: Source, notes: list[str], longest: int | None = None) -> Iterator[str]:
    """The file's lines with their endings. A large file is never held whole."""
    if source.size <= limits.MAX_ANY_ENCODING_BYTES:
        # StringIO would take four bytes a character.
        encoded = io.BytesIO(read_text(source, notes).encode(errors="surrogatepass"))
        yield from io.TextIOWrapper(encoded, encoding="utf-8", errors="surrogatepass", newline="")
        return
    longest = longest or limits.MAX_WHOLE_BYTES
    with source.reading(limits.MAX_FILE_BYTES) as stream:
        text = io.TextIOWrapper(stream, encoding=source.encoding or "utf-8", newline="")
        try:
            line = text.readline(longest + 1).lstrip("\ufeff")
            for number in count(1):
                if not line:
                    return
                if len(line) > longest:
                    raise InputError(
                        f"{source.name}, line {number}: this line is longer than the limit of "
                        f"{longest:,} characters. Shorten the text that it holds."
                    )
                yield line
                line = text.readline(longest + 1)
        except UnicodeError:
            most = limits.MAX_ANY_ENCODING_BYTES // limits.MEGABYTE
            cause = (
                f"this is not text in {source.encoding}"
                if source.encoding
                else f"a file over {most} MB must be saved as UTF-8, or have its encoding named"
            )
            raise InputError(_advice(source, f"{source.name}: {cause}.")) from None


def with_unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _as_named(source: Source, encoding: str) -> str:
    try:
        return source.read().decode(encoding)
    except UnicodeError:
        raise InputError(_advice(source, f"{source.name}: this is not text in {encoding}.")) from None


def _detected(source: Source, notes: list[str] | None) -> str:
    match = from_bytes(
        source.read(),
        cp_isolation=_UNICODE if source.suffix in JSON_SUFFIXES else [*_UNICODE, "cp1252"],
        threshold=_MOST_MESS,
        chunk_size=_SAMPLE_BYTES,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        problem = f"{source.name}: this is not text in UTF-8, and its encoding cannot be told."
        raise InputError(_advice(source, problem))
    if match.encoding == "cp1252" and notes is not None:
        problem = f"{source.name} was read as Windows-1252. Check its accented and non-Latin letters."
        add_note(notes, _advice(source, problem, "If they are wrong, "))
    return str(match)


def _advice(source: Source, problem: str, condition: str = "") -> Advice:
    def remedy(words: str) -> str:
        return condition + words if condition else words[0].upper() + words[1:]

    if source.encoding is None:
        return Advice(problem, remedy("save it as UTF-8."))
    return Advice(
        problem,
        remedy("choose its encoding under “Encoding”."),
        command=remedy("name its encoding with --encoding, such as utf-8, windows-1251 or gbk."),
        api=remedy("name its encoding in `encoding`, such as utf-8, windows-1251 or gbk."),
    )
