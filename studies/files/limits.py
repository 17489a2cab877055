"""How much the readers accept. Each limit is far above real use; docs/files.md lists them."""

MEGABYTE = 1024 * 1024

MAX_FILE_BYTES = 8192 * MEGABYTE
# Tables, JSON documents, text files and single lines of JSON Lines are held in memory whole.
MAX_WHOLE_BYTES = 512 * MEGABYTE
# Telling encodings apart takes the whole file, so larger ones are streamed as UTF-8.
MAX_ANY_ENCODING_BYTES = 32 * MEGABYTE

MAX_UNPACKED_BYTES = 8192 * MEGABYTE
MAX_ARCHIVE_FILES = 500_000
MAX_ARCHIVE_DEPTH = 3

MAX_SHEET_CELLS = 50_000_000
# A sheet takes memory for every cell up to its last, so beyond this many, one in 20 must hold something.
MAX_SPARSE_CELLS = 1_000_000
MAX_CELLS_A_VALUE = 20
# Of CSV. A cell may hold a whole conversation.
MAX_CELL_CHARACTERS = 8_000_000
MAX_ROW_CHARACTERS = 16 * MEGABYTE
MAX_METADATA_DEPTH = 32
MAX_TURN_CHARACTERS = 1_000_000
MAX_NAME_CHARACTERS = 200
MAX_ROWS_ABOVE_HEADER = 30
