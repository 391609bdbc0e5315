import json
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenehop import json_input
from scenehop.editor.case_files import read_cases
from scenehop.errors import ScenehopError
from scenehop.json_input import JsonFile

TEXTS = st.text('[]{}"\\a\n', max_size=6)
VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=2))


def depth(value):
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@given(VALUES, st.integers(1, 9))
def test_nesting_is_counted_exactly_whatever_strings_hold_and_wherever_a_chunk_ends(value, chunk):
    text = json.dumps(value).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_input, "_CHUNK", chunk)
        patch.setattr(json_input, "DEEPEST", depth(value))
        json_input.check_nesting(BytesIO(text))
        patch.setattr(json_input, "DEEPEST", depth(value) - 1)
        with pytest.raises(json_input.TooDeep):
            json_input.check_nesting(BytesIO(text))


@given(st.text("ab\r\n ", max_size=30), st.integers(1, 9))
def test_lines_keep_their_numbers_wherever_a_chunk_ends(text, chunk):
    expected = [(n, line) for n, line in enumerate(text.encode().split(b"\n"), 1) if line.strip()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_input, "_CHUNK", chunk)
        assert list(json_input.numbered_lines(BytesIO(text.encode()))) == expected


def records_in(tmp_path, text):
    (path := tmp_path / "file.json").write_text(text, "utf-8")
    with JsonFile(path) as file:
        return [record() for _, record in file.records()]


RECORDS = [{"id": 1, "objects": [{"id": 0}]}, {"id": 2, "objects": []}]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(json.dumps, RECORDS)),
        "\ufeff" + json.dumps(RECORDS),
        json.dumps(RECORDS, indent=1),
        "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
        "\r\n".join(json.dumps(each, indent=2) for each in RECORDS),
    ],
)
def test_records_may_be_lines_a_list_or_indented(tmp_path, text):
    assert records_in(tmp_path, text) == RECORDS


def test_the_numbers_that_python_writes_are_read(tmp_path):
    before = [{"n": n} for n in range(20_000)]
    odd = {"area": float("nan"), "low": -float("inf"), "id": 2**100, "text": 'a "NaN', "small": 0.00012345678901234567}
    read = records_in(tmp_path, json.dumps([*before, odd, {}]))
    assert read == [*before, odd | {"area": None, "low": None, "id": str(2**100)}, {}]


@pytest.mark.parametrize(
    ("text", "fault"),
    [("[\n" + '{"a": 1},\n' * 5000 + '{"b": oops}]', "line 5,002.*oops"), ('[{"a": 1}, {"b"', "cut short")],
)
def test_a_fault_is_given_with_its_place(tmp_path, text, fault):
    with pytest.raises(ScenehopError, match=fault):
        records_in(tmp_path, text)


def test_labelled_requests_may_be_a_list(tmp_path):
    case = {"graph": {"objects": []}, "request": "a dog", "targets": [{"objects": [{"id": 0, "name": "dog"}]}]}
    (path := tmp_path / "cases.json").write_text(json.dumps([case, case], indent=1))
    assert [(each.id, each.request) for each in read_cases(path)] == [("1", "a dog"), ("2", "a dog")]


@given(st.dictionaries(st.text("ab", min_size=1), st.lists(VALUES, max_size=3) | TEXTS), st.integers(1, 9))
def test_a_list_is_found_by_its_key_whatever_stands_around_it(tmp_path_factory, document, chunk):
    (path := tmp_path_factory.getbasetemp() / "lists.json").write_text("\ufeff" + json.dumps(document), "utf-8")
    with pytest.MonkeyPatch.context() as patch, JsonFile(path) as file:
        patch.setattr(json_input, "_CHUNK", chunk)
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        assert {key: list(file.list_at(key)) for key in file.parts()} == lists
