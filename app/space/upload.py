"""Sends a Space's folder to the Hub, and a study to its private storage."""

from pathlib import Path

from huggingface_hub import HfApi, SpaceHardware, SpaceInfo
from huggingface_hub.errors import HfHubHTTPError

from scenehop.app.space.folder import FILES, FOLDERS
from scenehop.app.study.frozen import Frozen
from scenehop.app.study.remote import Remote, hub_errors
from scenehop.errors import ScenehopError

_NOT_IN_PLAN = 402, 403


def create_space(space: str, *, public: bool, hardware: str | None) -> SpaceInfo:
    """Makes the Space unless it is there, so that a refusal comes before any upload.

    With no `hardware` it gets the Hub's default, or ZeroGPU where the account's plan has nothing else.
    """
    api, known = HfApi(), [each.value for each in SpaceHardware]
    if hardware and hardware not in known:
        raise ScenehopError(f"There is no hardware {hardware!r}. There is: {', '.join(known)}.")
    with hub_errors(f"make the Space {space}"):
        for choice in [SpaceHardware(hardware)] if hardware else [None, SpaceHardware.ZERO_A10G]:
            try:
                api.create_repo(
                    space,
                    repo_type="space",
                    private=not public,
                    exist_ok=True,
                    space_sdk="gradio",
                    space_hardware=choice,
                )
                break
            except HfHubHTTPError as error:
                if error.response.status_code not in _NOT_IN_PLAN:
                    raise
                refusal = error
        else:
            raise ScenehopError(
                f"Hugging Face refused to make the Space {space}, so nothing was uploaded. A free account gets only "
                "ZeroGPU (zero-a10g), for two Spaces, once it is 30 days old and its e-mail address is confirmed. "
                f"Your token must also be allowed to write under that name.\n{refusal}"
            ) from refusal
        info = api.space_info(space)
    if info.private is public:
        raise ScenehopError(
            f"The Space {space} is there already, and is {'private' if public else 'public'}, so nothing was "
            "uploaded to it. Change that in its settings, or choose another name."
        )
    return info


def has_run(space: SpaceInfo) -> bool:
    return any(each.rfilename == "app.py" for each in space.siblings or ())


def upload_space(out: Path, space: SpaceInfo, *, study: bool = False, token: str = "") -> str:
    """Uploads the folder, and returns the address of the Space's page alone, without the Hub's frame around it."""
    api = HfApi()
    with hub_errors(f"upload the Space {space.id}"):
        if token:
            api.add_space_secret(space.id, "HF_TOKEN", token)
        below = [f"{name}/*" for name in FOLDERS]
        api.upload_folder(
            repo_id=space.id,
            repo_type="space",
            folder_path=out,
            allow_patterns=[*FILES, *below],  # whatever else has found its way into the folder stays here
            ignore_patterns=["*/__pycache__/*"],
            delete_patterns=below,
        )
        if study and has_run(space):  # an amended design changes none of its files
            api.restart_space(space.id)
    return space.host or f"{api.endpoint}/spaces/{space.id}"


def upload_study(frozen: Frozen, bucket: str, space: str | None) -> Remote:
    """Makes the private bucket unless it is there, and sends the study to it."""
    modules = _own_modules(frozen)
    remote = Remote(frozen.folder, bucket, space)
    remote.create()
    remote.push(modules)
    return remote


def _own_modules(frozen: Frozen) -> set[Path]:
    """The researcher's code, which the Space looks for inside the study. Weights go there with frozen/."""
    files = set()
    for condition in frozen.design.conditions:
        if module := frozen.editor(condition).module:
            if not module.resolve().is_relative_to(frozen.folder.resolve()):
                raise ScenehopError(
                    f"For a Space, put the module of the condition {condition.name!r} into {frozen.folder}, "
                    "and name it from there."
                )
            files.add(module)
    return files
