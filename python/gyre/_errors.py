class Error(Exception):
    """A fault in the program, its data or a call."""


class Cancelled(Error):
    """`Instance.cancel` stopped the call."""


class VersionMismatch(Error):
    """The library, its runtime and this package do not belong together."""


class CompilerWarning(UserWarning):
    """The program compiles, but may not mean what its author does."""
