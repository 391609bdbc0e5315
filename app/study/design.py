"""What a researcher writes in study.toml, and how a mistake in it is named."""

import re
import tomllib
from collections import Counter
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from scenehop.assets import ASSETS
from scenehop.errors import ScenehopError

FILE = "study.toml"

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Text = Annotated[str, Field(min_length=1)]
Difficulty = Annotated[Literal["easy", "medium", "hard"], AnyCase]


def _once(names: list[str], what: str) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{what} `{twice[0]}` stands twice")


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        keys = [key.lower().replace("-", "_") for key in table]
        _once(keys, "the key")
        for key in keys:
            if key not in cls.model_fields:
                near = get_close_matches(key, cls.model_fields, 1)
                advice = f"Did you mean `{near[0]}`?" if near else f"The keys are {', '.join(cls.model_fields)}."
                raise ValueError(f"there is no key `{key}`. {advice}")
        return dict(zip(keys, table.values(), strict=True))

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_for_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is int:
            raise ValueError("it should be a number")
        return value


class Pictures(Table):
    gallery: Text = "sketches"
    count: int = Field(default=1000, ge=2)
    seed: int = 1
    alike: bool = False  # take those most like the gallery's opening picture, and not a random sample


class Task(Table):
    start: Text
    target: Text
    difficulty: Text = "listed"

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if self.start == self.target:
            raise ValueError("`start` and `target` are the same picture")
        return self


class Tasks(Table):
    seed: int
    per_condition: int = Field(default=3, ge=1, le=100)
    difficulties: tuple[Difficulty, ...] = Field(default=("easy", "medium", "hard"), min_length=1)  # taken in turn
    target_seconds: int = Field(default=0, ge=0)  # 0: in view throughout
    practice: Task | None = None
    listed: tuple[Task, ...] = ()


class Limits(Table):
    turns: int = Field(default=8, ge=1, le=100)
    seconds: int = Field(default=180, ge=1, le=86_400)
    wrong_picks: int = Field(default=3, ge=1)


class Assignment(Table):
    design: Annotated[Literal["within", "between"], AnyCase] = "within"
    idle_minutes: int = Field(default=20, ge=1)


class Condition(Table):
    name: Text
    kind: Annotated[Literal["full", "hidden", "embedding"], AnyCase] = "full"
    editor: Text | None = None
    system: Text | None = None  # "text", or anyone's module:function
    feedback: bool = False  # "more like this" and "not this one" on the hits
    questions: bool = False  # Scenehop asks about what the target holds

    @property
    def ranked_by(self) -> str:
        """The name of its system, as `load_system` takes it."""
        name = self.system or ("embedding" if self.kind == "embedding" else "scenehop")
        return name if ":" in name else name.lower()

    @property
    def has_wishes(self) -> bool:
        return self.ranked_by == "scenehop"

    @property
    def has_graphs(self) -> bool:
        return self.has_wishes and self.kind == "full"

    @property
    def has_editor(self) -> bool:
        return self.ranked_by in ("scenehop", "embedding")

    @property
    def needs_embeddings(self) -> bool:
        return self.ranked_by in ("text", "embedding")

    @model_validator(mode="after")
    def _fits_its_system(self) -> Self:
        if self.kind == "embedding" and self.ranked_by != "embedding":
            raise ValueError('give `system` or `kind = "embedding"`, not both')
        if self.editor and not self.has_editor:
            raise ValueError(f"the system {self.system} reads the requests itself, so it takes no `editor`")
        if self.feedback and not self.has_editor:
            raise ValueError(f"the system {self.system} gets only the requests, so it takes no `feedback`")
        if self.questions and not self.has_wishes:
            raise ValueError("only Scenehop asks `questions`")
        return self


class Question(Table):
    """A question for participants. Its answer is one of `choices`, a number on a `scale`, or else free text."""

    name: Text
    text: Text
    after: Annotated[Literal["condition", "study"], AnyCase] = "study"
    choices: tuple[Text, ...] = ()
    scale: tuple[int, int] | None = None
    step: int = Field(default=1, ge=1)
    ends: tuple[str, str] = ("", "")
    required: bool = True

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(map(str, range(self.scale[0], self.scale[1] + 1, self.step))) if self.scale else self.choices

    @model_validator(mode="after")
    def _can_be_answered(self, info: ValidationInfo) -> Self:
        if self.scale and self.choices:
            raise ValueError("give `choices` or `scale`, not both")
        if self.scale and not 1 <= (self.scale[1] - self.scale[0]) // self.step <= 20:
            raise ValueError("`scale` is the lowest and the highest answer, with 2 to 21 points in steps of `step`")
        # A study that has data keeps the scale that it began with.
        if self.scale and (self.scale[1] - self.scale[0]) % self.step and (info.context or {}).get("is_new"):
            raise ValueError(
                f"in steps of {self.step}, `scale` would end at {self.options[-1]} and not at {self.scale[1]}. "
                "Change `scale` or `step`"
            )
        _once(list(self.choices), "among `choices`,")
        return self


class AttentionCheck(Question):
    answer: Text

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        if self.options and self.answer.casefold() not in map(str.casefold, self.options):
            raise ValueError(f"`answer` is {self.answer!r}, which is not among {', '.join(self.options)}")
        return self


class Questionnaires(Table):
    standard: tuple[Annotated[Literal["sus", "tlx"], AnyCase], ...] = ()


class Texts(Table):
    consent: Text
    instructions: str = ""
    debriefing: Text


class Recruiting(Table):
    parameters: tuple[Text, ...] = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
    completion_code: Text
    completion_link: str = ""
    decline_link: str = ""  # where those who do not consent are sent

    @property
    def link(self) -> str:
        return self.completion_link.replace("{code}", quote(self.completion_code))

    @model_validator(mode="after")
    def _links_to_a_page(self) -> Self:
        for key, link in {"completion_link": self.completion_link, "decline_link": self.decline_link}.items():
            if link and not link.lower().startswith(("https://", "http://")):
                raise ValueError(f"`{key}` must begin with https://, or be empty")
        if self.decline_link.endswith(("{code}", f"={quote(self.completion_code)}")):
            raise ValueError("`decline_link` would give the completion code to those who do not take part")
        return self


class Design(Table):
    title: Text
    pictures: Pictures = Pictures()
    tasks: Tasks
    limits: Limits = Limits()
    assignment: Assignment = Assignment()
    conditions: tuple[Condition, ...]
    texts: Texts
    questionnaires: Questionnaires = Questionnaires()
    questions: tuple[Question, ...] = ()
    attention_checks: tuple[AttentionCheck, ...] = ()
    recruiting: Recruiting

    @property
    def periods(self) -> int:
        """How many conditions one participant meets."""
        return len(self.conditions) if self.assignment.design == "within" else 1

    @property
    def all_questions(self) -> list[Question]:
        standard = [each for name in self.questionnaires.standard for each in questionnaire(name)]
        return [*standard, *self.attention_checks, *self.questions]

    def condition(self, name: str) -> Condition:
        return next(each for each in self.conditions if each.name == name)

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if not self.conditions:
            raise ValueError("`conditions` needs at least one entry")
        _once([each.name for each in self.conditions], "in `conditions`, the name")
        _once([each.name for each in self.all_questions], "in `questions` and `attention_checks`, the name")
        listed, needed = self.tasks.listed, self.tasks.per_condition * self.periods
        if listed and len(listed) != needed:
            raise ValueError(
                f"`tasks.listed` has {len(listed)} tasks, but `tasks.per_condition` = {self.tasks.per_condition} for "
                f"{self.periods} condition(s) a participant needs {needed}"
            )
        return self


@cache
def questionnaire(name: str) -> list[Question]:
    """The items of "sus" or "tlx"."""
    form = tomllib.loads((ASSETS / "study" / "questionnaires.toml").read_text("utf-8"))[name]
    return [Question.model_validate({"after": "condition"} | form["each"] | item) for item in form["items"]]


def read_design(folder: Path, *, is_new: bool = True) -> Design:
    """Reads and checks the study's file. `is_new` says that nobody has taken part yet."""
    path = folder / FILE
    if not path.is_file():
        raise ScenehopError(f"{folder} is not a study: it has no {FILE}. `scenehop study init` makes one.")
    text = read_text(path)
    try:
        return Design.model_validate(tomllib.loads(text), context={"is_new": is_new})
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        quoted = "\n  " + text.split("\n")[int(line[1]) - 1][:200] if line else ""
        raise ScenehopError(f"{path} is not valid TOML: {error}{quoted}") from None
    except RecursionError:
        raise ScenehopError(f"{path} nests its lists or tables too deeply.") from None
    except ValidationError as error:
        raise ScenehopError("\n  ".join([f"{path} needs mending:", *map(_mistake, error.errors())])) from None


def read_text(path: Path) -> str:
    """Reads a file that the researcher wrote."""
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ScenehopError(f"{path} is not in UTF-8. Save it again with that encoding.") from None


def _mistake(error: Any) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "missing":
        return f"`{key}` is missing"
    if error["type"] == "value_error":
        return f"`{key}`: {error['ctx']['error']}" if key else str(error["ctx"]["error"])
    wanted = {"model_type": "should be a table", "tuple_type": "should be a list"}.get(error["type"], error["msg"])
    wanted = re.sub(r"^\w+ should", "should", wanted).replace(" after validation", "")
    return f"`{key}` is {error['input']!r:.80}{', but it' if wanted.startswith('should') else '.'} {wanted}"
