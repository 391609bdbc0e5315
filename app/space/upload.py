"""Sends a Space's folder to the Hub, and a study to its private storage."""

import os
from pathlib import Path

from huggingface_hub import HfApi, SpaceHardware

from scenehop.app.space.folder import FILES, FOLDERS
from scenehop.app.study.frozen import Frozen
from scenehop.app.study.remote import Remote, hub_errors
from scenehop.errors import ScenehopError

TOKEN = "SCENEHOP_SPACE_TOKEN"  # never the researcher's own login, which may do far more than a Space should


def upload_space(out: Path, space: str, *, public: bool, hardware: str | None, study: bool) -> str:
    """Returns the address of the Space's page alone, without the Hub's frame around it."""
    api = HfApi()
    with hub_errors(f"upload the Space {space}"):
        url = api.create_repo(
            space,
            repo_type="space",
            private=not public,
            exist_ok=True,
            space_sdk="gradio",
            space_hardware=SpaceHardware(hardware) if hardware else None,
        )
        info = api.space_info(space)
        if info.private is public:
            raise ScenehopError(
                f"The Space {space} is there already, and is {'private' if public else 'public'}, so nothing was "
                "uploaded to it. Change that in its settings, or choose another name."
            )
        if study and os.environ.get(TOKEN):
            api.add_space_secret(space, "HF_TOKEN", os.environ[TOKEN])
        below = [f"{name}/*" for name in FOLDERS]
        api.upload_folder(
            repo_id=space,
            repo_type="space",
            folder_path=out,
            allow_patterns=[*FILES, *below],  # whatever else has found its way into the folder stays here
            ignore_patterns=["*/__pycache__/*"],
            delete_patterns=below,
        )
        if study and info.siblings and "app.py" in [each.rfilename for each in info.siblings]:
            # It has run before, and an amended design changes none of its files.
            api.restart_space(space)
    return info.host or str(url)


def upload_study(frozen: Frozen, bucket: str, space: str | None) -> Remote:
    modules = _own_modules(frozen)
    remote = Remote(frozen.folder, bucket, space)
    remote.create()
    remote.push(modules)
    return remote


def _own_modules(frozen: Frozen) -> set[Path]:
    """The researcher's code, which the Space looks for inside the study. Weights go there with frozen/."""
    files = set()
    for condition in frozen.design.conditions:
        if (found := frozen.editor(condition)).is_module:
            if not found.file.resolve().is_relative_to(frozen.folder.resolve()):
                raise ScenehopError(
                    f"For a Space, put the `editor` of the condition {condition.name!r} into {frozen.folder}, "
                    "and name it from there."
                )
            files.add(found.file)
    return files
