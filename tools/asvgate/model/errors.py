"""Exit statuses, and the errors that lead to them without a traceback."""

from enum import IntEnum

from asvgate.model.credentials import without_credentials


class Exit(IntEnum):
    PASSED = 0
    REGRESSED = 1
    USAGE = 2
    UNMEASURED = 3

    @classmethod
    def of(cls, *, regressed: bool, unmeasured: bool) -> "Exit":
        """Choose the exit status. A regression takes precedence over missing measurements."""
        if regressed:
            return cls.REGRESSED
        return cls.UNMEASURED if unmeasured else cls.PASSED


class GateError(Exception):
    """Something that the user can act on. The message says what happened and what to do."""

    status: Exit

    def __str__(self) -> str:
        return without_credentials(super().__str__())


class UsageError(GateError):
    """The command line or the configuration is wrong."""

    status = Exit.USAGE


class CannotMeasure(GateError):
    """The request made sense, but there is no verdict to give."""

    status = Exit.UNMEASURED
