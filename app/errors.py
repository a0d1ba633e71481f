"""Errors that only the service has."""

from stormfit.errors import StormfitError


class NotFound(StormfitError):
    code = "not_found"


class Conflict(StormfitError):
    code = "conflict"


class Unavailable(StormfitError):
    code = "unavailable"


class DiskFull(Unavailable):
    code = "disk_full"

    def __init__(self) -> None:
        super().__init__("The service's disk is full. Jobs wait until there is room: free some, then try again.")
