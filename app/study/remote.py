"""A study's lasting storage: a private bucket on the Hugging Face Hub that mirrors frozen/ and data/.

A bucket keeps no history, unlike a repository, so what is deleted from it is gone.
"""

import json
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from huggingface_hub import BucketFile, HfApi
from huggingface_hub.utils import disable_progress_bars

from scenehop.app.study.frozen import DATA, EDITORS, FROZEN, RECORD, REPORTS
from scenehop.app.study.log import FORMAT, Log, read_record, replace_file
from scenehop.errors import ScenehopError
from scenehop.gallery import stays_inside

POINTER = "remote.json"
PACE = 1.0  # seconds from one upload to the next: each makes two calls, and the Hub allows 1,000 in five minutes
_NOTE = "README.txt"
_SCRATCH = ".pull-"


class Remote:
    def __init__(self, folder: Path, bucket: str, space: str | None = None) -> None:
        self.folder, self.bucket, self.space, self.api = folder, bucket, space, HfApi()
        self._waiting: tuple[set[Path], Future[None]] = set(), Future()
        self._joining, self._sending, self._sent = threading.Lock(), threading.Lock(), 0.0
        disable_progress_bars()  # or every event would draw one

    @classmethod
    def of(cls, folder: Path) -> Self | None:
        """Finds the storage that a study was sent to, if any."""
        if not (path := folder / POINTER).exists():
            return None
        pointer = read_record(path.read_bytes(), path)
        return cls(folder, pointer["bucket"], pointer["space"])

    def create(self) -> None:
        with hub_errors(f"make the bucket {self.bucket}"):
            self.api.create_bucket(self.bucket, private=True, exist_ok=True)
        if not (self.folder / POINTER).exists() and self._files().keys() - {_NOTE}:
            raise ScenehopError(f"The bucket {self.bucket} holds other files. Name a new one with --storage.")
        self.check()
        self.remember(self.space)

    def remember(self, space: str | None) -> None:
        pointer = {"format": FORMAT, "bucket": self.bucket, "space": space}
        replace_file(self.folder / POINTER, json.dumps(pointer).encode())

    def check(self) -> None:
        """Raises unless the bucket is private and can be written."""
        with hub_errors(f"write to the bucket {self.bucket}"):
            if not self.api.bucket_info(self.bucket).private:
                raise ScenehopError(f"The bucket {self.bucket} is public. A study's storage must be private.")
            self.api.batch_bucket_files(
                self.bucket, add=[(b"The storage of a Scenehop study. Keep it private.\n", _NOTE)]
            )

    def push(self, modules: Iterable[Path]) -> None:
        """Sends frozen/, and the data that the bucket lacks. Its other logs may be newer than ours, so they stay."""
        there = self._files()
        frozen = {self._name(path): path for path in _below(self.folder / FROZEN)}
        data = {name: path for path in _below(self.folder / DATA) if (name := self._name(path)) not in there}
        files = frozen | data | {self._name(path): path for path in modules}
        stale = [name for name in there if name.startswith(f"{FROZEN}/") and name not in files]
        with hub_errors(f"upload to the bucket {self.bucket}"):
            self.api.batch_bucket_files(self.bucket, add=[(path, name) for name, path in files.items()], delete=stale)

    def pull(self, *, everything: bool = False) -> None:
        """Brings the data here, with the frozen study that it was gathered under, and carries out withdrawals."""
        there = self._files()
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=_SCRATCH) as scratch:
            self._fetch([there[name] for name in there if name.startswith(f"{DATA}/") or name == RECORD], Path(scratch))
            theirs, ours = Path(scratch, RECORD), self.folder / RECORD
            differs = theirs.exists() and (not ours.exists() or _fingerprint(ours) != _fingerprint(theirs))
            if everything or (differs and Log(Path(scratch, DATA)).ids()):
                wanted = [name for name in there if name.startswith("" if everything else f"{FROZEN}/")]
                wanted = [name for name in wanted if not Path(scratch, name).exists()]
                self._fetch([there[name] for name in wanted], Path(scratch))
                shutil.rmtree(self.folder / FROZEN, ignore_errors=True)
            else:
                theirs.unlink(missing_ok=True)
                # Or the next push would put this machine's weights in the place of those that the study runs with.
                weights = [name for name in there if name.startswith(f"{EDITORS}/") and not differs]
                self._fetch([there[name] for name in weights if not (self.folder / name).exists()], Path(scratch))
            for path in _below(Path(scratch)):
                (home := self.folder / path.relative_to(scratch)).parent.mkdir(parents=True, exist_ok=True)
                path.replace(home)
        log = Log(self.folder / DATA)
        for id in log.withdrawn():
            if id in log or any(self._name(path) in there for path in log.files(id)):
                self.erase(id)

    def erase(self, id: str) -> None:
        theirs = self._files().keys() & map(self._name, Log(self.folder / DATA).files(id))
        with hub_errors(f"erase {id} from the bucket {self.bucket}"):
            mark = b"withdrawn\n", f"{DATA}/withdrawn/{id}"
            self.api.batch_bucket_files(self.bucket, add=[mark], delete=[*theirs])
        erase_here(self.folder, id)

    def save(self, files: list[Path]) -> None:
        """Returns once the files are in the bucket. All who wait for the same upload share it."""
        with self._joining:
            batch, sent = self._waiting
            batch.update(files)
        with self._sending:
            if not sent.done():
                time.sleep(max(0.0, self._sent + PACE - time.monotonic()))
                with self._joining:
                    self._waiting = set(), Future()
                self._sent = time.monotonic()
                try:
                    self.api.batch_bucket_files(self.bucket, add=[(p.read_bytes(), self._name(p)) for p in batch])
                    sent.set_result(None)
                except Exception as error:  # the hub client raises its own errors, its HTTP library's and Xet's
                    sent.set_exception(OSError(f"The bucket {self.bucket} did not take an event: {error}"))
        sent.result()

    def _files(self) -> dict[str, BucketFile]:
        with hub_errors(f"read the bucket {self.bucket}"):
            listed = self.api.list_bucket_tree(self.bucket, recursive=True)
            return {each.path: each for each in listed if isinstance(each, BucketFile) and stays_inside(each.path)}

    def _fetch(self, files: list[BucketFile], folder: Path) -> None:
        with hub_errors(f"read the bucket {self.bucket}"):
            self.api.download_bucket_files(self.bucket, [(each, folder / each.path) for each in files])

    def _name(self, path: Path) -> str:
        return path.resolve().relative_to(self.folder.resolve()).as_posix()


def erase_here(folder: Path, id: str) -> None:
    """Erases a participant on this machine: from the log, the report, and what a killed `pull` left behind."""
    for copy in [*folder.glob(REPORTS[DATA]), *folder.glob(f"{_SCRATCH}*")]:
        shutil.rmtree(copy)
    Log(folder / DATA).erase(id)


@contextmanager
def hub_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except ScenehopError:
        raise
    except Exception as error:
        raise ScenehopError(
            f"Could not {doing} on Hugging Face. Check the name, the network and your token (`hf auth login`).\n{error}"
        ) from error


def _below(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file() and path.suffix not in (".lock", ".new")]


def _fingerprint(record: Path) -> str:
    return read_record(record.read_bytes(), record)["fingerprint"]
