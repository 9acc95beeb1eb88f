"""The errors that a user can mend. The commands print them as one line."""


class PyrecipeError(Exception):
    """Something that the user can put right; the message says what."""


class InputError(PyrecipeError, ValueError):
    """A file, record or setting that cannot be used. The message names the place and the cause."""


class NoRecipe(InputError):
    """A file or folder that can be read, but holds no recipe and no sentence."""

    def __init__(self, place: str, cause: str = "") -> None:
        super().__init__(place, cause)

    def __str__(self) -> str:
        place, cause = self.args
        return f"{place}: no recipe found{': ' if cause else ''}{cause}"


class SkippedFile(UserWarning):
    """A file in a folder could not be used. The others were."""


class DoubtfulReading(UserWarning):
    """A recipe was read, but perhaps not as its writer meant. The message names the place."""


class NonFiniteOutput(RuntimeWarning):
    """A network gave NaN for some outputs, which were decoded as no label."""


class KernelFallback(RuntimeWarning):
    """A fast path cannot be used on a GPU, and the work goes on in a slower way."""
