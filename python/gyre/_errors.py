class Error(Exception):
    """A fault in the program, its data or a call."""


class Cancelled(Error):
    """`cancel` stopped the call."""


class VersionMismatch(Error):
    """The library, its runtime and this package do not belong together."""


class CompilerWarning(UserWarning):
    """The program compiles, but may not mean what its author does."""


class Note(UserWarning):
    """A remark on the data that is no error, such as which columns of a table were taken."""
