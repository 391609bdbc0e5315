"""Finds participants by the ids that a researcher has for them."""

from scenehop.app.study.design import Design
from scenehop.app.study.log import Log
from scenehop.errors import ScenehopError


def identify(log: Log, design: Design, who: str) -> list[str]:
    """The participants with this id, ours or the recruiter's. It may be quoted as `study people` prints it."""
    identifying = design.recruiting.parameters[:1]  # the others, such as STUDY_ID, are shared
    wanted = _bare(who)
    ids = [id for id in dict.fromkeys([*log.ids(), *log.withdrawn()]) if id == wanted] or [
        id for id in log.ids() for name in identifying if _bare(log.person(id)["recruiter"].get(name, "")) == wanted
    ]
    if not wanted or not ids:
        raise ScenehopError(f"This study has no participant {who!r}. `scenehop study people` lists them.")
    return ids


def _bare(id: str) -> str:
    return id.strip().strip("\"',").casefold()
