from w2vcli.vectors.formats import model
from w2vcli.vectors.formats.source import open_source


def read_model(path):
    """The whole model, and the `run` that `write_model` was given."""
    with open_source(path) as source:
        return model.read(source, whole=True)
