"""Errors as a message and an exit code."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from app.cli.terminal import note, print_json
from stormfit.errors import InputError, StormfitError

FAILED, BAD_INPUT, NOT_ACCEPTED, NO_SERVICE, INTERRUPTED = 1, 2, 3, 4, 130
GAUGE_HINT = "On the command line: --gauge COLUMN=link:NAME, or node:NAME or subcatchment:NAME."
HINTS = {
    "no_gauges": GAUGE_HINT,
    "ambiguous_element": GAUGE_HINT,
    "missing_file": "Only the model's own folder is searched. Give a file from elsewhere with --file.",
    "key_needed": "Put the key in the environment variable STORMFIT_KEY.",
}
# A message names a remedy by its field in the API. These are the same remedies as options.
OPTIONS = {
    "`day_first`": "--day-first or --month-first",
    "`decimal_comma`": "--decimal-comma or --decimal-point",
    "`time_zone`": "--time-zone ZONE",
    "`sheet`": "--sheet NAME",
    "`accept`": "--accept CODE, once for each",
}


@contextmanager
def exit_codes(as_json: bool = False) -> Iterator[None]:
    """Prints a `StormfitError` raised in the block, with any remedy on the command line, and exits with its code."""
    try:
        yield
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    except StormfitError as error:
        note(f"Error: {error.detail}")
        options = (option for name, option in OPTIONS.items() if name in error.detail)
        if hint := HINTS.get(error.code) or " ".join(f"On the command line: {option}." for option in options):
            note(hint)
        if as_json:
            print_json(json.dumps({"code": error.code, "detail": error.detail}))
        raise typer.Exit(_exit_code(error)) from None


def _exit_code(error: StormfitError) -> int:
    status = getattr(error, "status", None)
    if error.code == "cancelled":
        return INTERRUPTED
    if error.code in ("unreachable", "unexpected_answer") or status in (401, 403, 503):
        return NO_SERVICE
    return BAD_INPUT if isinstance(error, InputError) or status in (413, 422) else FAILED
