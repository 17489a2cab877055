"""The least `xls` and `ods` files that hold some text, given as {(row, column): text} for each sheet."""

import struct

from tests.studies.files.samples import zipped

_SECTOR, _FREE, _END, _TABLE = 512, -1, -2, -3


def cells_of(rows):
    return {(row, column): text for row, texts in enumerate(rows) for column, text in enumerate(texts)}


def xls(*sheets):
    """BIFF8 records, by [MS-XLS], in a compound file, by [MS-CFB]."""

    def record(kind, body=b""):
        return struct.pack("<2H", kind, len(body)) + body

    def part(kind, records):
        return record(0x0809, struct.pack("<2H12x", 0x0600, kind)) + b"".join(records) + record(0x000A)

    def label(place, text):
        return record(0x0204, struct.pack("<4HB", *place, 0, len(text), 1) + text.encode("utf-16-le"))

    def book(starts):
        named = (struct.pack("<I2x2B3s", start, 3, 0, b"%03d" % n) for n, start in enumerate(starts))
        return part(0x0005, [record(0x0085, each) for each in named])

    parts = [part(0x0010, [label(*cell) for cell in sorted(sheet.items())]) for sheet in sheets]
    first = len(book([0] * len(parts)))
    return _compound_file(
        book([first + sum(map(len, parts[:n])) for n in range(len(parts))]) + b"".join(parts)
    )


def _compound_file(stream):
    def entry(name, kind, child, start, size):
        encoded = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sH2B3i36xiQ", encoded, len(encoded), kind, 1, _FREE, _FREE, child, start, size)

    sectors = max(8, -(-len(stream) // _SECTOR))
    stream = stream.ljust(sectors * _SECTOR, b"\0")
    fields = (0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, _END, 0, _END, 0, 0)
    header = struct.pack("<8s16x5H6x10i", bytes.fromhex("d0cf11e0a1b11ae1"), *fields).ljust(_SECTOR, b"\xff")
    chain = [_TABLE, _END, *range(3, sectors + 2), _END]
    table = struct.pack(f"<{len(chain)}i", *chain).ljust(_SECTOR, b"\xff")
    directory = entry("Root Entry", 5, 1, _END, 0) + entry("Workbook", 2, _FREE, 2, len(stream))
    return header + table + directory.ljust(_SECTOR, b"\0") + stream


def ods_content(*sheets):
    """As LibreOffice writes it, with empty rows and cells repeated to the edge of the sheet."""

    def no_cells(count):
        return f'<table:table-cell table:number-columns-repeated="{count}"/>' * bool(count)

    def no_rows(count):
        row = f'<table:table-row table:number-rows-repeated="{count}">{no_cells(1024)}</table:table-row>'
        return row * bool(count)

    xml = ""
    for number, sheet in enumerate(sheets):
        xml, rows = f'{xml}<table:table table:name="{number}">', 0
        for row in sorted({row for row, _ in sheet}):
            xml, rows, columns = f"{xml}{no_rows(row - rows)}<table:table-row>", row + 1, 0
            for column in sorted(column for at, column in sheet if at == row):
                xml += f'{no_cells(column - columns)}<table:table-cell office:value-type="string">'
                xml, columns = f"{xml}<text:p>{sheet[row, column]}</text:p></table:table-cell>", column + 1
            xml += f"{no_cells(1024 - columns)}</table:table-row>"
        xml += f"{no_rows(2**20 - rows)}</table:table>"
    body = f"<office:body><office:spreadsheet>{xml}</office:spreadsheet></office:body>"
    return f"<office:document-content>{body}</office:document-content>"


def ods(*sheets, edit=str):
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": edit(ods_content(*sheets)),
        }
    )
