"""What SWMM's own data files share: words separated by spaces, and comments after a semicolon."""

from collections.abc import Iterable, Iterator


def split_lines(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The number and words of each line that has any."""
    for number, line in enumerate(lines, 1):
        if words := line.partition(";")[0].split():
            yield number, words
