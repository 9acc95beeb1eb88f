"""The errors that a user can mend. The commands print them as one line."""


class PyrecipeError(Exception):
    """Something that the user can put right; the message says what."""


class InputError(PyrecipeError, ValueError):
    """A file, record or setting that cannot be used. The message names the place and the cause."""
