"""The documents in a zip, as one text whose locators name each."""

from zipfile import ZipInfo

from quoth.base.errors import InvalidInput
from quoth.lib.documents import limits
from quoth.lib.documents.archive import Archive
from quoth.lib.documents.decoding import decode
from quoth.lib.documents.document import Document
from quoth.lib.documents.formats import is_document
from quoth.lib.documents.members import Members
from quoth.lib.documents.refusals import empty, oversized, refusal
from quoth.lib.documents.writer import Writer

_NAME_IS_UTF8 = 0x800


def read_zip(archive: Archive, members: Members) -> Document:
    documents = []
    for name, member in sorted(_named(archive.files, members.encoding), key=lambda pair: pair[0]):
        # What macOS and Git keep beside the files.
        if any(part.startswith(".") or part == "__MACOSX" for part in name.replace("../", "").split("/")):
            continue
        if not is_document(name):
            members.pass_over(name)
        elif member.file_size > limits.MAX_FILE_BYTES:
            members.refuse(name, oversized(member.file_size).reason)
        else:
            documents.append((name, member))
    # Both are known from its directory, so a bomb is refused before any of it is unpacked.
    members.allowance.count(len(documents))
    members.allowance.unpack(sum(member.file_size for _, member in documents))
    writer = Writer()
    for name, member in documents:
        try:
            data = archive.read(member, again=True)
        except InvalidInput as error:
            if error.code == "locked" and not writer.characters:
                raise
            members.refuse(name, refusal(error).reason)
        else:
            members.add(writer, name, data)
    if not writer.characters:
        raise empty(" ".join(["It holds no document that can be read.", *members.notes]))
    return members.finish(writer)


def _named(files: list[ZipInfo], encoding: str | None) -> list[tuple[str, ZipInfo]]:
    """Each with its name. Older programs write names in their machine's encoding, which zipfile takes for cp437."""
    unmarked = [each for each in files if not each.flag_bits & _NAME_IS_UTF8 and not each.filename.isascii()]
    raw = "\n".join(each.filename for each in unmarked).encode("cp437", "replace")
    names = dict(zip(unmarked, (decode(raw, encoding) or "").split("\n"), strict=False))
    return [
        ((names.get(each) or each.filename).replace("\\", "/").removeprefix("./"), each) for each in files
    ]
