"""Pictures to take away, singly or as a zip file: the originals for the owner, and scaled copies for visitors."""

import io
import mimetypes
import zipfile
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from scenehop import ScenehopError
from scenehop.app.pictures import HEADERS, Pictures
from scenehop.app.render import LARGE

MOST = 500  # pictures in one zip file


def address(name: str, id: str) -> str:
    return f"download?{urlencode({'gallery': name, 'id': id}, errors='surrogatepass')}"


class Downloads:
    def __init__(self, pictures: Pictures) -> None:
        self.routes = [Route("/download", self._one), Route("/download", self._several, methods=["POST"])]
        self._pictures = pictures

    def _one(self, request: Request) -> Response:
        name, id = (request.query_params.get(key, "") for key in ("gallery", "id"))
        try:
            file_name, content = self._file(name, id, self._pictures.is_owner(request))
        except ScenehopError as error:
            return PlainTextResponse(str(error).encode(errors="replace"), 404)
        return Response(content, headers=_saved_as(file_name), media_type=mimetypes.guess_type(file_name)[0])

    async def _several(self, request: Request) -> Response:
        form = await request.form(max_files=0, max_fields=MOST + 1)
        name, ids = str(form.get("gallery")), [str(id) for id in form.getlist("id")]
        pieces = self._zipped(name, ids, self._pictures.is_owner(request))
        return StreamingResponse(pieces, headers=_saved_as("scenehop.zip"), media_type="application/zip")

    def _zipped(self, name: str, ids: Sequence[str], is_owner: bool) -> Iterator[bytes]:
        """Yields a zip file piece by piece, so that only one picture is in memory at a time."""
        pipe, taken, missing = _Pipe(), set[str](), []
        with zipfile.ZipFile(pipe, "w") as archive:
            for id in ids:
                try:
                    file_name, content = self._file(name, id, is_owner)
                    archive.writestr(_unused(file_name, taken), content)
                except ScenehopError as error:
                    missing.append(f"{id}: {error}\n")
                yield pipe.take()
            if missing:
                archive.writestr(_unused("missing.txt", taken), "".join(missing).encode(errors="replace"))
        yield pipe.take()

    def _file(self, name: str, id: str, is_owner: bool) -> tuple[str, bytes]:
        """The name to save a picture under, and its bytes."""
        gallery = self._pictures.gallery(name)
        if is_owner and not gallery.scenes and id in gallery:
            path = gallery.path(id)
            try:
                return _plain(path.name), path.read_bytes()
            except OSError as error:
                raise ScenehopError(f"The file {path.name} cannot be read: {error.strerror}.") from error
        content, kind = self._pictures.encoded(name, id, LARGE)
        return f"{_plain(PurePosixPath(id).stem)}{mimetypes.guess_extension(kind)}", content


class _Pipe(io.RawIOBase):
    """A file that hands on what is written to it."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _plain(file_name: str) -> str:
    """Makes a file name that any system can store, and that leads into no other folder."""
    return "".join(each if each.isprintable() and each not in '\\/:*?"<>|' else "_" for each in file_name)


def _unused(file_name: str, taken: set[str]) -> str:
    """Numbers a name that is taken, as two folders may each hold an IMG_0001.jpg, and notes it in `taken`."""
    path = Path(file_name)
    names = (f"{path.stem} ({n}){path.suffix}" if n > 1 else file_name for n in count(1))
    taken.add((name := next(each for each in names if each.casefold() not in taken)).casefold())
    return name


def _saved_as(file_name: str) -> dict[str, str]:
    disposition = f"attachment; filename*=UTF-8''{quote(file_name)}"
    return HEADERS | {"Content-Disposition": disposition, "Cache-Control": "no-store"}
