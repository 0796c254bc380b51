"""A file's unpacked bytes, which can be read more than once even when they came down a pipe."""

import gzip
import io
import json
import os
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from producers.files import limits
from producers.files.limits import UnreadableFileError

STANDARD_INPUT = Path("-")
_ENCODING_ADVICE = "save the file as UTF-8, or name its encoding, as in --encoding cp1252"
WRONG_ENCODING = f"has bytes that are not text in the file's encoding; {_ENCODING_ADVICE}"

_GZIP_MARK = b"\x1f\x8b"


class Content:
    def __init__(self, file: IO[bytes], encoding: str | None) -> None:
        self.file = file
        self.size = os.fstat(file.fileno()).st_size
        self.head = os.pread(file.fileno(), 8, 0)
        self.reached = 0
        # Reads a byte-order mark. Nothing is guessed: a wrong code page would garble text in silence.
        self._encoding = encoding or json.detect_encoding(self.head)

    def fraction_read(self) -> float:
        return min(self.reached / self.size, 1.0)

    def lines(self) -> Iterator[str]:
        """From the start, with every kind of line end as "\\n". Bad bytes are kept for `is_garbled` to find."""
        with self.opened() as text:
            read_line = partial(text.readline, limits.MAX_LINE_LENGTH + 1)
            number, line = 1, read_line()
            while line:
                if len(line) > limits.MAX_LINE_LENGTH:
                    raise UnreadableFileError(
                        f"line {number} is longer than the limit of {limits.MAX_LINE_LENGTH:,} characters"
                    )
                yield line
                number, line = number + 1, read_line()

    def text(self, length: int) -> str:
        with self.opened() as text:
            return text.read(length)

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        """From the start, past any byte-order mark."""
        try:
            has_mark = self._decoded().read(1) == "\ufeff"
            text = self._decoded()
            text.read(has_mark)
            yield text
        except UnicodeError:
            raise UnreadableFileError(f"is cut short, or is not {self._encoding} text; {_ENCODING_ADVICE}") from None

    def _decoded(self) -> IO[str]:
        try:
            return io.TextIOWrapper(io.BufferedReader(_Cursor(self), 1 << 16), self._encoding, "surrogateescape")
        except LookupError, ValueError:
            raise UnreadableFileError(f"--encoding {self._encoding} is not a known encoding") from None


class _Cursor(io.RawIOBase):
    """Has a position of its own, so that a look ahead does not disturb a pass under way."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self._content.file.fileno(), [buffer], self._position)
        self._position += count
        self._content.reached = self._position
        return count


def is_garbled(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return True
    return False


@contextmanager
def open_content(path: Path, encoding: str | None) -> Iterator[Content]:
    with ExitStack() as stack:
        try:
            file: IO[bytes] = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
            if path == STANDARD_INPUT or not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                file = _copy(file, stack)
            if os.pread(file.fileno(), len(_GZIP_MARK), 0) == _GZIP_MARK:
                file = _copy(gzip.GzipFile(fileobj=file, mode="rb"), stack, packed=file)
            content = Content(file, encoding)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UnreadableFileError(f"is a gzip file that is damaged or cut short ({error})") from None
        except OSError as error:
            raise UnreadableFileError(f"cannot be read: {error.strerror or error}") from None
        limits.check_size(content.size, limits.MAX_FILE_BYTES)
        if not content.size:
            raise UnreadableFileError("is empty")
        yield content


def _copy(stream: IO[bytes] | gzip.GzipFile, stack: ExitStack, packed: IO[bytes] | None = None) -> IO[bytes]:
    """To a file with no name, which no crash leaves behind."""
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while block := stream.read(limits.MIB):
        copy.write(block)
        limits.check_size(copy.tell(), limits.MAX_FILE_BYTES)
        if packed:
            limits.check_packing(packed.tell(), copy.tell())
    copy.seek(0)
    return copy
