"""What can go wrong. Each message says what happened and what to do next."""


class ShopPlugError(Exception):
    """The base of every error that shopplug raises on purpose."""


class InputError(ShopPlugError, ValueError):
    """An argument is malformed or past a stated limit."""


class FileError(InputError):
    """A file cannot be understood. Nothing was changed."""


class SettingError(InputError):
    """A setting is unknown, malformed or missing."""


class StoreError(ShopPlugError):
    """The shop's file or its model cannot be read or written."""


class StoreBusyError(StoreError):
    """Another process holds the write lock."""
