"""Keep the released import path of `InputError`."""

from benchgate.core.errors import InputError

__all__ = ["InputError"]
