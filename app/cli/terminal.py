"""Printing text that came from users' files."""

import re
import sys

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Replaces control characters, which a terminal would obey, and those that its encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return CONTROL.sub(" ", text).encode(encoding, "replace").decode(encoding)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def print_json(text: str) -> None:
    """In UTF-8, whatever the console's code page."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.buffer.flush()
