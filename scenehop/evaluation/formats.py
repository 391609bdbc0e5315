"""Reads a benchmark's file. Pictures keep the file's names for them, which `names.py` then matches to a gallery."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from scenehop.errors import ScenehopError
from scenehop.evaluation.benchmark import Benchmark, BenchmarkQuery, Protocol
from scenehop.evaluation.study_log import log_files, logged_queries
from scenehop.json_input import JsonFile
from scenehop.replay import Turns

_OneOrMore = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class _Record(BaseModel):
    """One record of a benchmark's file. Each format has a subclass."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    def queries(self, number: int) -> Iterator[BenchmarkQuery]:
        """Yields the record's queries. `number` is its position in the file, and serves as an id if it has none."""
        raise NotImplementedError


class _CirrSet(_Record):
    members: list[str]


class _Cirr(_Record):
    pairid: str
    reference: str
    caption: str
    img_set: _CirrSet
    target_hard: str | None = None

    def queries(self, number: int) -> Iterator[BenchmarkQuery]:
        others = tuple(each for each in self.img_set.members if each != self.reference)
        rounds = _rounds([(self.reference, self.caption)])
        yield BenchmarkQuery(self.pairid, rounds, _zero_or_one(self.target_hard), subset=others, barred=self.reference)


class _Circo(_Record):
    id: str
    reference_img_id: str
    relative_caption: str
    target_img_id: str | None = None
    gt_img_ids: list[str] = []
    semantic_aspects: list[str] = []

    def queries(self, number: int) -> Iterator[BenchmarkQuery]:
        rounds, targets = _rounds([(self.reference_img_id, self.relative_caption)]), _zero_or_one(self.target_img_id)
        relevant = tuple(self.gt_img_ids) or targets
        yield BenchmarkQuery(self.id, rounds, targets, relevant, kinds=tuple(self.semantic_aspects))


class _FashionIq(_Record):
    candidate: str
    captions: list[str]
    target: str | None = None

    def queries(self, number: int) -> Iterator[BenchmarkQuery]:
        request = " and ".join(filter(None, (each.strip(" .,?") for each in self.captions)))
        yield BenchmarkQuery(str(number), _rounds([(self.candidate, request)]), _zero_or_one(self.target))


class _ChatIr(_Record):
    img: str
    dialog: list[str] = Field(min_length=1)

    def queries(self, number: int) -> Iterator[BenchmarkQuery]:
        yield BenchmarkQuery(str(number), _rounds([(None, each) for each in self.dialog]), (self.img,))


class _Descriptions(_Record):
    photo: str
    said: list[str] = Field(min_length=1)

    def queries(self, number: int) -> Iterator[BenchmarkQuery]:
        for n, text in enumerate(self.said):
            yield BenchmarkQuery(f"{number}.{n}", _rounds([(None, text)]), (self.photo,), group=self.photo)


class _JsonLine(_Record):
    id: str | None = None
    turns: list[tuple[str | None, str]] = Field(min_length=1)
    targets: _OneOrMore = Field(min_length=1, validation_alias=AliasChoices("targets", "target"))
    group: str | None = None
    kind: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_turn(cls, record: Any) -> Any:
        """Expands the short form, with `start` and `request`, into `turns`."""
        short = isinstance(record, dict) and "request" in record
        return {"turns": [(record.get("start"), record["request"])]} | record if short else record

    def queries(self, number: int) -> Iterator[BenchmarkQuery]:
        targets = tuple(dict.fromkeys(self.targets))
        id, rounds = self.id or str(number), _rounds(self.turns)
        yield BenchmarkQuery(id, rounds, targets, targets, group=self.group, kinds=_zero_or_one(self.kind))


class _CocoImage(_Record):
    id: str
    file_name: str


class _CocoCaption(_Record):
    id: str | None = None
    image_id: str
    caption: str


class _Coco(_Record):
    images: list[_CocoImage]
    annotations: list[_CocoCaption]

    def queries(self, number: int) -> Iterator[BenchmarkQuery]:
        files = {image.id: image.file_name for image in self.images}
        for n, each in enumerate(self.annotations):
            photo = files.get(each.image_id, each.image_id)
            yield BenchmarkQuery(each.id or str(n), _rounds([(None, each.caption.strip())]), (photo,), group=photo)


# A format is known by one key of its first record.
_FORMATS: dict[str, tuple[Protocol, type[_Record]]] = {
    "pairid": (Protocol.CIRR, _Cirr),
    "relative_caption": (Protocol.CIRCO, _Circo),
    "candidate": (Protocol.FASHION_IQ, _FashionIq),
    "dialog": (Protocol.CHAT_IR, _ChatIr),
    "annotations": (Protocol.COCO, _Coco),
    "said": (Protocol.DESCRIPTIONS, _Descriptions),
    "turns": (Protocol.PLAIN, _JsonLine),
    "request": (Protocol.PLAIN, _JsonLine),
    "target": (Protocol.PLAIN, _JsonLine),
}


def read_benchmark(path: Path, split: Path | None = None) -> Benchmark:
    """Reads a benchmark's file, or a study's folder or log. `split` names the pictures that are searched."""
    if not path.exists():
        raise ScenehopError(f"There is no file {path}.")
    if path.is_dir() or "participant" in _first_record(path):
        protocol, queries = Protocol.STUDY, [query for file in log_files(path) for query in logged_queries(file)]
    else:
        protocol, queries = _read_queries(path)
    if not queries:
        raise ScenehopError(f"{path} holds no queries.")
    if len({bool(query.targets) for query in queries}) > 1:
        raise ScenehopError(f"In {path} the query {next(q.id for q in queries if not q.targets)} has no target.")
    id, times = Counter(query.id for query in queries).most_common(1)[0]
    if times > 1:
        raise ScenehopError(f"In {path} {times} queries have the id {id}.")
    benchmark, split = Benchmark(protocol, tuple(queries)), split or _split_beside(path)
    return replace(benchmark, split=_read_split(split)) if split else benchmark


def is_benchmark(path: Path) -> bool:
    """Whether a path holds a retrieval benchmark, as opposed to labelled requests for an editor."""
    if path.is_dir():
        return any(path.glob("**/events/*.jsonl"))
    try:
        keys = _first_record(path).keys() if path.is_file() else set[str]()
    except ScenehopError:
        return False
    return "graph" not in keys and not keys.isdisjoint({"participant", "start", *_FORMATS} - {"request"})


def _read_queries(path: Path) -> tuple[Protocol, list[BenchmarkQuery]]:
    """Detects a file's format from its first record, and reads all its queries."""
    first = _first_record(path)
    if "graph" in first:
        raise ScenehopError(f"{path} holds an editor's labelled requests. They take no --gallery or --system.")
    if not (key := next((key for key in _FORMATS if key in first), None)):
        raise ScenehopError(
            f"{path} is no benchmark that Scenehop knows. It reads CIRR, CIRCO, FashionIQ, ChatIR's dialogues, COCO's "
            'captions, a study\'s log, and JSON lines of {"start", "request", "target"}.'
        )
    (protocol, model), queries = _FORMATS[key], list[BenchmarkQuery]()
    with JsonFile(path) as file:
        for number, (where, record) in enumerate(file.records()):
            try:
                queries += model.model_validate(record()).queries(number)
            except ValueError as error:
                raise ScenehopError(f"{path}, {where}, read as {protocol.value}: {_describe_error(error)}.") from error
    return protocol, queries


def _first_record(path: Path) -> dict[str, Any]:
    with JsonFile(path) as file:
        for where, record in file.records():
            try:
                return first if isinstance(first := record(), dict) else {}
            except ValueError as error:
                raise ScenehopError(f"{path}, {where}: {error}.") from error
    raise ScenehopError(f"{path} holds no queries.")


def _split_beside(path: Path) -> Path | None:
    """Finds the split that CIRR and FashionIQ ship: image_splits/split.NAME.json for captions/cap.NAME.json."""
    split = path.absolute().parent.parent / "image_splits" / f"split.{path.name.removeprefix('cap.')}"
    return split if path.name.startswith("cap.") and split.is_file() else None


def _read_split(path: Path) -> tuple[str, ...]:
    """Reads the pictures' names from a JSON list, or from the keys of a JSON object."""
    with JsonFile(path) as file:
        names = list(file.items("item") if file.first_character() == b"[" else (key for key, _ in file.pairs()))
    if not names or not all(isinstance(name, str | int) for name in names):
        raise ScenehopError(f"{path} is no split: it should be a JSON list of the pictures' names.")
    return tuple(dict.fromkeys(map(str, names)))


def _rounds(turns: Sequence[tuple[str | None, str]]) -> tuple[Turns, ...]:
    """Splits a dialogue into rounds. Each round holds all the turns so far."""
    return tuple(tuple(turns[: n + 1]) for n in range(len(turns)))


def _zero_or_one(name: str | None) -> tuple[str, ...]:
    return (name,) if name else ()


def _describe_error(error: ValueError) -> str:
    """Describes what is wrong with a record, naming its first bad field."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the record'}: {first['msg'].lower()}"
