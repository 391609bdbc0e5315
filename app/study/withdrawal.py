"""Erases one participant from every copy that Scenehop made."""

from pathlib import Path

from scenehop.app.study.frozen import DATA, Frozen
from scenehop.app.study.log import Log
from scenehop.app.study.people import identify
from scenehop.app.study.remote import Remote, erase_here, hub_errors


def withdraw(folder: Path, who: str) -> list[str]:
    """Erases the participant with this id, ours or the recruiter's. Returns the ids erased. It can be run again."""
    if remote := Remote.of(folder):
        remote.pull()
    ids = identify(Log(folder / DATA), Frozen.open(folder).design, who)
    for id in ids:
        remote.erase(id) if remote else erase_here(folder, id)
    if remote and remote.space:
        with hub_errors(f"wipe the Space's own copy. Run `scenehop study withdraw {folder} {ids[0]}` again"):
            remote.api.restart_space(remote.space)
    return ids
