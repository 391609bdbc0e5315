import json

import pytest

from scenehop.scenes.annotations import read


@pytest.fixture
def load(tmp_path):
    """load(bytes or JSON, images) gives the pictures and the warnings."""

    def load(content, images=None):
        (path := tmp_path / "annotations.json").write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode()
        )
        warnings = []
        return list(read(path, warnings.append, images)), warnings

    return load
