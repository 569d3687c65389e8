"""What a file's name and first bytes say about reading it."""

from importlib.util import find_spec

from quoth.lib.documents.refusals import INSTALL_OCR, Unreadable

_EXTENSIONS = {
    "pdf": "pdf",
    "word": "docx docm dotx dotm",
    "slides": "pptx pptm ppsx ppsm potx potm",
    "sheets": "xlsx xlsm xltx xltm",
    "doc": "doc",
    "ppt": "ppt pps",
    "xls": "xls",
    "rtf": "rtf",
    "open_document": "odt ott ods ots odp otp odg",
    "mail": "eml mbox mht mhtml",
    "msg": "msg",
    "zip": "zip",
    "csv": "csv tsv",
    "html": "html htm xhtml",
    "epub": "epub",
    "notebook": "ipynb",
    "image": "png jpg jpeg jfif tif tiff bmp gif webp avif",
}
_KINDS = {name: kind for kind, names in _EXTENSIONS.items() for name in names.split()}

# In a zip or a mail, these are read too. Code and settings there are not, as nobody can exclude one by its path.
_PROSE = frozenset({"txt", "text", "md", "markdown", "rst", "adoc"})

PDF, RTF, ZIP = b"%PDF-", b"{\\rtf", b"PK\x03\x04"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

# Extensions that source code also uses (.dot, .pot, .key) are left out.
_UNSUPPORTED = {
    "xlsb": ("binary Excel", ".xlsx"),
    "pages": ("Apple Pages", ".docx"),
    "numbers": ("Apple Numbers", ".xlsx"),
    "wps": ("WPS or Works", ".docx"),
    "wpd": ("WordPerfect", ".docx"),
    "hwp": ("Hangul", ".docx"),
    "one": ("OneNote", ".pdf"),
    "vsd": ("Visio", ".pdf"),
    "vsdx": ("Visio", ".pdf"),
    "xps": ("XPS", ".pdf"),
    "djvu": ("DjVu", ".pdf"),
    "mobi": ("Kindle", ".epub"),
    "azw3": ("Kindle", ".epub"),
    "heic": ("HEIC image", ".jpg"),
    "gdoc": ("Google Docs shortcut", ".docx"),
    "gsheet": ("Google Sheets shortcut", ".xlsx"),
    "gslides": ("Google Slides shortcut", ".pptx"),
}
# In a repository these are often plain text, so there the contents decide.
_TEXT_IN_REPOSITORIES = frozenset({"pages", "numbers", "one"})

IMAGE_IN_REPOSITORY = Unreadable(
    "image", "Images in a repository are not read. To read its text, add it as a document."
)


def extension(path: str) -> str:
    stem, _, ending = _file_name(path).rpartition(".")
    return ending.lower() if stem else ""


def kind_by_name(path: str) -> str | None:
    return _KINDS.get(extension(path))


def needs_reader(path: str, data: bytes = b"") -> bool:
    """False for code, Markdown and plain text, which keep their own lines and need only `decode`.

    Without `data`, only the name is judged.
    """
    return extension(path) in _KINDS or extension(path) in _UNSUPPORTED or _is_misnamed_document(path, data)


def is_document(path: str) -> bool:
    return needs_reader(path) or extension(path) in _PROSE


def _is_misnamed_document(path: str, data: bytes) -> bool:
    """Whether a file with no extension, or a text's, holds a PDF or an Office file, as downloads often do."""
    is_office = data.startswith(ZIP) and any(
        sign in data for sign in (b"[Content_Types].xml", b"application/vnd.oasis.opendocument")
    )
    has_signature = is_office or data.startswith((PDF, RTF, COMPOUND_FILE))
    return has_signature and (extension(path) in _PROSE or not extension(path).isalpha())


def ocr_installed() -> bool:
    return find_spec("rapidocr") is not None


def refusal_by_name(path: str, *, in_repository: bool) -> Unreadable | None:
    """What can be refused without looking at the file."""
    name, ending = _file_name(path), extension(path)
    if not needs_reader(path):
        return None
    if name.startswith("~$"):
        return Unreadable("temporary", "It is the lock file that Office keeps beside an open document.")
    if name.startswith("._"):
        return Unreadable("temporary", "It is the metadata that macOS keeps beside a document.")
    if ending in _UNSUPPORTED and not (in_repository and ending in _TEXT_IN_REPOSITORIES):
        return unsupported(ending)
    if _KINDS.get(ending) == "image":
        # A repository's images are icons and screenshots by the hundred.
        if in_repository:
            return IMAGE_IN_REPOSITORY
        if not ocr_installed():
            return Unreadable("needs_ocr", f"It is an image, which needs OCR. {INSTALL_OCR}")
    return None


def unsupported(ending: str) -> Unreadable:
    if ending not in _UNSUPPORTED:
        return Unreadable("unsupported", "It is binary, in a format that is not supported. Save it as .pdf.")
    name, instead = _UNSUPPORTED[ending]
    return Unreadable("unsupported", f"The {name} format (.{ending}) is not supported. Save it as {instead}.")


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
