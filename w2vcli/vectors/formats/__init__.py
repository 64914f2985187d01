"""Vector files. Readers go by content, and writers by name. A format's module is imported only when it is used."""

FORMATS = ("binary", "text", "glove", "fasttext", "numpy", "projector")
