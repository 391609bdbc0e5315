"""How far indexing has come, for the page and for a terminal."""

import time
from dataclasses import dataclass
from typing import Literal

from tqdm import tqdm

Stage = Literal["scanning", "reading", "refining", "finished"]


@dataclass(frozen=True, slots=True)
class Progress:
    stage: Stage = "scanning"
    done: int = 0  # in this stage; once finished, the photos in the gallery
    total: int = 0
    seconds_left: float | None = None  # in this stage

    @property
    def finished(self) -> bool:
        return self.stage == "finished"

    def __str__(self) -> str:
        if self.stage == "scanning":
            return "Looking for photos."
        if self.finished:
            return f"{self.done:,} photo{' is' if self.done == 1 else 's are'} indexed."
        left = "" if self.seconds_left is None else f", {_roughly(self.seconds_left)} left"
        start = "Indexing" if self.stage == "reading" else "Every photo can be searched. Adding detail"
        return f"{start}: {self.done:,} of {self.total:,} photos{left}."


class Meter:
    """Counts one stage's photos, with a bar on a terminal."""

    def __init__(self, stage: Stage, total: int, title: str = "") -> None:
        self.progress = Progress(stage, 0, total)
        title = title or ("Indexing (pass 1 of 2)" if stage == "reading" else "Adding detail (pass 2 of 2)")
        self._bar = tqdm(desc=title, total=total, unit=" photos", smoothing=0.05, disable=None if total else True)
        self._first: tuple[float, int] | None = None  # the first batch also loads the models, so it sets no pace

    def advance(self, photos: int) -> Progress:
        stage, done, total = self.progress.stage, self.progress.done + photos, self.progress.total
        since, before = self._first = self._first or (time.monotonic(), done)
        left = (time.monotonic() - since) / (done - before) * (total - done) if done > before else None
        self._bar.update(photos)
        self.progress = Progress(stage, done, total, left)
        return self.progress

    def close(self) -> None:
        self._bar.close()


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return "about a minute" if seconds > 45 else "under a minute"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.0f} hours"
