import pytest


@pytest.fixture
def write(tmp_path):
    """Save text as UTF-8, or bytes as they are."""

    def save(content, name="corpus.txt"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
