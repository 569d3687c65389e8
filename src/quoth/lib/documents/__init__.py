"""Files as text, with a map from lines to pages, slides, sheets, rows and headings.

Importing this package loads no parser: readers are imported in the worker that needs them.
"""

from quoth.lib.documents.decoding import decode, decode_file, named_encoding
from quoth.lib.documents.document import Document
from quoth.lib.documents.formats import needs_reader, refusal_by_name
from quoth.lib.documents.limits import MAX_FILE_BYTES
from quoth.lib.documents.markdown import plain_document
from quoth.lib.documents.reading import READER_VERSION, read_documents, reader_identity
from quoth.lib.documents.refusals import Unreadable, oversized

__all__ = [
    "MAX_FILE_BYTES",
    "READER_VERSION",
    "Document",
    "Unreadable",
    "decode",
    "decode_file",
    "named_encoding",
    "needs_reader",
    "oversized",
    "plain_document",
    "read_documents",
    "reader_identity",
    "refusal_by_name",
]
