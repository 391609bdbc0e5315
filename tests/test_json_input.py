import json
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenehop import json_input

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
