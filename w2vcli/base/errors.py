"""The errors a user can cause. Each message names the cause and the remedy."""


class W2VError(Exception):
    """Bad input, or a job that this machine can't do. The command line prints it and exits with status 1."""


class SettingsError(W2VError, ValueError):
    """An option is out of range, or two options conflict. The command line exits with status 2."""


class UnknownWordError(W2VError, KeyError):
    """A query names a word that has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])
