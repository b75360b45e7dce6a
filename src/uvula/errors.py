"""What uvula raises about a user's input. The command line prints these without a traceback."""


class UvulaError(ValueError):
    """Bad input. The message names the file, what was found, what was needed, and the remedy."""


class UvulaWarning(UserWarning):
    """The result stands, but the user should know something about it."""
