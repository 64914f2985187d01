"""Vector files. Readers go by content, and writers by name. A format's module is imported only when it is used."""

FORMATS = ("binary", "text", "glove", "csv", "tsv", "fasttext", "numpy", "projector")
TABLE_SEPARATORS = {"csv": ",", "tsv": "\t"}
MATRICES = ("vectors", "input", "output")  # what `convert` can write of a model
