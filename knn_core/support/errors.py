"""The error that is shown to people as it is, without a traceback."""


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause in plain words."""


class NoRoom(InputError):
    """The input is sound, but would take more memory than may be used."""
