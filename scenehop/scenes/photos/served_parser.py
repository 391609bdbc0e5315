"""Asks a vision-language model on an OpenAI-compatible server for a photo's scene graph."""

import base64
import io
import json
import threading
import time
from contextlib import nullcontext
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import openai
from PIL import Image

from scenehop.errors import ScenehopError, Unavailable
from scenehop.graph import Graph, GraphError

PROMPT = (
    "Describe this photo as a scene graph in JSON. In `objects`, list each main thing, person and animal once. Give "
    "each a number as its `id`, a singular English noun as its `name`, its colour, material or pose as `attributes`, "
    "and as its `box` [left, top, right, bottom] in fractions of the photo from 0 to 1. In `relations`, say who does "
    "what to whom and what is where: `subject` and `object` are ids, and `predicate` is a verb or a preposition. "
    "Answer with the JSON alone."
)
# For a server that does not enforce the schema. It is left out at first, as a small model merely copies it.
FORM = (
    ' Its form is {"objects": [{"id": 1, "name": "...", "attributes": ["..."], "box": [0.0, 0.0, 0.0, 0.0]}], '
    '"relations": [{"subject": 1, "predicate": "...", "object": 2}]}'
)
_TEMPERATURES = 0.0, 0.7  # one for each try at a usable answer
_TOKENS = 2000  # 16 objects and 16 relations take fewer, and a small model may repeat itself without end
_RETRIES, _PATIENCE = 5, 600  # of one request, which the client spaces out; seconds
_QUICK = 30  # seconds for an answer; a slower server is sent one photo at a time, or all would run out of patience
_NOT_THE_PHOTO = {401, 402, 403, 404, 405, 408, 429, 502, 503, 504, *range(300, 400)}  # HTTP statuses
_NOT_UNDERSTOOD = HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY


def _record(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _list(item: dict[str, Any], most: int, least: int = 0) -> dict[str, Any]:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


_WORD, _ID = {"type": "string"}, {"type": "integer"}
SCHEMA = _record(
    objects=_list(_record(id=_ID, name=_WORD, attributes=_list(_WORD, 4), box=_list({"type": "number"}, 4, 4)), 16),
    relations=_list(_record(subject=_ID, predicate=_WORD, object=_ID), 16),
)


class ServedParser:
    def __init__(self, url: str, model: str | None, key: str | None) -> None:
        try:
            parts = urlsplit(url)
            if parts.username or parts.query:
                raise ScenehopError("The parser's URL must hold no password or query. Put the key in OPENAI_API_KEY.")
            if not parts.hostname or parts.port == 0:
                raise ValueError("it names no server")
        except ValueError as error:
            raise ScenehopError(f"{url} is not a URL: {error}.") from error
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url, self._key, self._structured = parts._replace(path=path).geturl(), key, True
        self._is_quick, self._alone = False, threading.Lock()
        # Photos go to this address and to no other: neither a redirect nor a proxy from the environment is followed.
        direct = openai.DefaultHttpxClient(follow_redirects=False, trust_env=False)
        self._client = openai.OpenAI(
            base_url=self._url, api_key=key or "none", http_client=direct, max_retries=_RETRIES, timeout=_PATIENCE
        )
        offered = self._models()
        if not model and len(offered) > 1:
            raise ScenehopError(f"{self._url} has several models. Name one with --parser-model: {', '.join(offered)}.")
        self.model = model or (offered[0] if offered else "default")

    def parse(self, image: Image.Image) -> Graph:
        image.save(file := io.BytesIO(), "JPEG", quality=90)
        photo = {"url": f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"}
        for temperature in _TEMPERATURES:
            with nullcontext() if self._is_quick else self._alone:
                started = time.monotonic()
                answer = self._ask(photo, temperature, structured=self._structured)
                self._is_quick = time.monotonic() - started < _QUICK
            try:
                return _graph(answer)
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
                continue
        raise ScenehopError(f"The model {self.model} gave no scene graph. Its answer began {answer[:80]!r}.")

    def _models(self) -> list[str]:
        """The server's models, or none if it does not list them. A server that is not there is reported."""
        try:
            return [each.id for each in self._client.with_options(max_retries=1, timeout=20).models.list()]
        except (openai.APIConnectionError, openai.AuthenticationError) as error:
            raise self._failure(error) from None
        except (openai.OpenAIError, ValueError, TypeError, AttributeError):
            return []

    def _ask(self, photo: dict[str, str], temperature: float, *, structured: bool) -> str:
        text = PROMPT if structured and temperature == _TEMPERATURES[0] else PROMPT + FORM
        content = [{"type": "image_url", "image_url": photo}, {"type": "text", "text": text}]
        request: dict[str, Any] = {"model": self.model, "messages": [{"role": "user", "content": content}]}
        if structured:
            schema = {"name": "scene_graph", "schema": SCHEMA, "strict": True}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        try:
            reply = self._client.chat.completions.create(**request, temperature=temperature, max_tokens=_TOKENS)
            message = reply.choices[0].message
            return str(message.content or message.refusal or "")
        except openai.OpenAIError as error:
            if not (structured and getattr(error, "status_code", None) in _NOT_UNDERSTOOD):
                raise self._failure(error) from None
        except (ValueError, TypeError, AttributeError, IndexError):  # the reply is no chat completion
            return ""
        answer = self._ask(photo, temperature, structured=False)
        self._structured = False  # the server takes no schema
        return answer

    def _failure(self, error: openai.OpenAIError) -> ScenehopError:
        said = " ".join(str(error).split())
        said = (said.replace(self._key, "…") if self._key else said)[:200]
        if not isinstance(error, openai.APIStatusError):
            return Unavailable(f"The parser's server at {self._url} does not answer ({said})")
        hint = " Is OPENAI_API_KEY right?" * isinstance(error, openai.AuthenticationError)
        kind = Unavailable if error.status_code in _NOT_THE_PHOTO else ScenehopError
        return kind(f"The parser's server at {self._url} refused the request ({said}).{hint}")


def _graph(answer: str) -> Graph:
    """Reads the JSON in an answer. A box, an object or a relation that makes no sense is left out."""
    answer = answer.rpartition("</think>")[2]
    data = json.JSONDecoder().raw_decode(answer, answer.index("{"))[0]
    objects: dict[str, dict[str, Any]] = {}
    for n, item in enumerate(data["objects"]):
        attributes = item.get("attributes") if isinstance(item.get("attributes"), list) else []
        plain = {
            "id": n,
            "name": _label(item.get("name")),
            "attributes": [*{_label(x): 0 for x in attributes if _label(x)}],
        }
        forms = plain | {"box": item.get("box"), "score": item.get("score")}, plain
        if sound := next((each for each in forms if _is_sound(each)), None):
            objects.setdefault(str(item.get("id", n)), sound)
    if data["objects"] and not objects:
        raise ValueError("no object is sound")
    relations: dict[tuple[int, str, int], None] = {}
    for each in data.get("relations") or ():
        subject, other = (objects.get(str(each.get(end))) for end in ("subject", "object"))
        if subject and other and subject is not other and (predicate := _label(each.get("predicate"))):
            relations[subject["id"], predicate, other["id"]] = None
    fields = [dict(zip(("subject", "predicate", "object"), each, strict=True)) for each in relations]
    return Graph.from_dict({"objects": list(objects.values()), "relations": fields})


def _label(value: object) -> str:
    return " ".join(value.lower().replace("_", " ").strip(". ").split()) if isinstance(value, str) else ""


def _is_sound(item: dict[str, Any]) -> bool:
    try:
        box = Graph.from_dict({"objects": [item]}).objects[0].box
    except GraphError:
        return False
    return box is None or (box[0] < box[2] and box[1] < box[3])
