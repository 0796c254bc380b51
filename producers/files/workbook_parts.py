"""A workbook's archive, which measures each part before openpyxl is given it."""

import re
import zipfile
from typing import IO, Any

from producers.files import limits
from producers.files.content import Content
from producers.files.limits import UnreadableFileError

_BLOCK = 1 << 16
# openpyxl lets go of what it has parsed only where a row or a shared text ends.
_ITEM_END = re.compile(rb"[/:](?:row|si)>|[<:]row[ /][^<>]*+(?<=/)>")


class MeasuredArchive(zipfile.ZipFile):
    """Parts that are never opened, such as pictures and pivot caches, count only towards the total size."""

    def __init__(self, content: Content) -> None:
        self._measured: set[Any] = set()
        super().__init__(content.file)
        if "[Content_Types].xml" not in self.namelist():
            raise UnreadableFileError("is a zip archive but no Excel workbook; unpack it, or save it as .xlsx or CSV")
        # zipfile yields no more bytes than a member declares, so the declared sizes can be trusted.
        unpacked = sum(member.file_size for member in self.infolist())
        limits.check_packing(content.size, unpacked)
        limits.check_size(unpacked, limits.MAX_WORKBOOK_BYTES, "save it as CSV")

    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        if name not in self._measured:
            with super().open(name) as part:
                _measure(part)
            self._measured.add(name)
        return super().open(name, *arguments, **options)


def _measure(part: IO[bytes]) -> None:
    texts = elements = size = 0
    while block := part.read(_BLOCK):
        if b"<!ENTITY" in block:
            raise UnreadableFileError("declares XML entities, which no spreadsheet program does; save it again")
        if _ITEM_END.search(block):
            elements = size = 0
        texts += block.count(b"si>") // 2
        elements += block.count(b"<") - block.count(b"</")
        size += len(block)
        if texts > limits.MAX_WORKBOOK_TEXTS:
            raise UnreadableFileError(
                f"has more than the limit of {limits.MAX_WORKBOOK_TEXTS:,} different texts; save it as CSV"
            )
        if elements > limits.MAX_WORKBOOK_PIECE_ELEMENTS or size > limits.MAX_WORKBOOK_PIECE_BYTES:
            raise UnreadableFileError(
                f"has a row, a text or styles of more than the limit of {limits.MAX_WORKBOOK_PIECE_BYTES // limits.MIB}"
                f" MiB or {limits.MAX_WORKBOOK_PIECE_ELEMENTS:,} XML elements; save it as CSV"
            )
