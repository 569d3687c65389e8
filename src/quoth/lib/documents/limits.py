"""What one file may cost. docs/sources.md states these, and a test keeps the two alike."""

MEGABYTE = 2**20

MAX_FILE_BYTES = 256 * MEGABYTE
MAX_PAGES = 10_000
MAX_TEXT_CHARACTERS = 400_000_000
MAX_IMAGE_PIXELS = 150_000_000
MAX_NESTING = 256
# Old pages leave tags unclosed, and each one then nests inside the last.
MAX_HTML_NESTING = 2_048
# A merged cell is repeated in each row that it covers, so a few bytes can stand for a great deal of text.
MERGED_COPIES_ALWAYS_ALLOWED = 200_000
MAX_MERGED_COPIES_PER_ROW = 50

# OpenDocument stores alike cells once, with a count.
MAX_REPEATED_CELLS = 5_000_000
# The documents in a zip or attached to mail, and how deep one may lie in others.
MAX_MEMBERS = 50_000
MAX_MEMBER_DEPTH = 4

# Office XML packs 5 to 30 times; a zip bomb packs about 1,000 times.
MAX_UNPACKED_RATIO = 200
UNPACKED_BYTES_ALWAYS_ALLOWED = 32 * MEGABYTE
MAX_UNPACKED_BYTES = 2_048 * MEGABYTE

# The clock starts again after each page of OCR, and after each 100,000 rows of a sheet.
SECONDS_PER_FILE = 300
MEMORY_PER_FILE = 3_072 * MEGABYTE
MAX_WORKERS = 4
