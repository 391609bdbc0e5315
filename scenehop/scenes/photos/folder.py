"""Which files a folder of photos holds now, and which parts of it cannot be reached."""

import hashlib
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

# Thumbnail caches and bins. Hidden names, which start with a dot, are passed over too.
_NOT_PHOTOS = frozenset({"@eadir", "__macosx", "$recycle.bin", "#recycle", "system volume information"})
# Raw files pass for TIFF, but only their thumbnails could be decoded.
_RAW = (".arw", ".cr2", ".dng", ".erf", ".nef", ".nrw", ".pef", ".sr2", ".srw", ".3fr")


@dataclass(slots=True)
class Scan:
    files: dict[str, str] = field(default_factory=dict)  # id -> signature
    drives: set[str] = field(default_factory=set)  # sub-folders that lie on another drive than their parent
    unreachable: set[str] = field(default_factory=set)  # files and sub-folders whose photos may well still exist

    def lost(self, id: str) -> bool:
        """Whether a file that was there before is known to be gone."""
        return id not in self.files and not any(f"{id}/".startswith(f"{each}/") for each in self.unreachable)


def signature(status: os.stat_result) -> str:
    """Sums up a file's size and times, as a text that changes whenever its content does.

    It includes the status time, since tools that turn a photo often keep its size and its modified time.
    """
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def size(signature: str) -> str:
    """The part of a signature that a move or a copy keeps."""
    return signature.partition(" ")[0]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def scan(root: Path, drives: Collection[str] = ()) -> Scan:
    """Lists the files below `root`. Of the last scan's `drives`, one whose folder is now empty is unplugged."""
    found, visited = Scan(), set[tuple[int, int]]()
    folders, links = [("", root.stat().st_dev)], list[tuple[str, int]]()
    while folders or links:
        below, parent_drive = (folders or links).pop()  # links last, so that a photo goes by its real path
        try:
            status = (root / below).stat()
            if status.st_ino and (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            with os.scandir(root / below) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            if not below:
                raise
            found.unreachable.add(below)
            continue
        if status.st_dev != parent_drive:
            found.drives.add(below)
        for entry in entries:
            id, name = f"{below}/{entry.name}" if below else entry.name, entry.name.lower()
            if name.startswith(".") or name in _NOT_PHOTOS or name.endswith(_RAW):
                continue
            try:
                if entry.is_dir():
                    (links if entry.is_symlink() else folders).append((id, status.st_dev))
                elif entry.is_file():
                    found.files[id] = signature(entry.stat())
                elif entry.is_symlink():
                    entry.stat()  # raises if it leads nowhere, as onto an unplugged drive
            except OSError:
                found.unreachable.add(id)
    for drive in set(drives) - found.drives:
        if not any(id.startswith(f"{drive}/") for id in found.files) and os.path.lexists(root / drive):
            found.unreachable.add(drive)
            found.drives.add(drive)
    return found
