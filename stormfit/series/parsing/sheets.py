"""A workbook's sheets as text. This runs in a process of its own, so it imports little."""

import io
from datetime import datetime, time, timedelta

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from stormfit.errors import InputError
from stormfit.series.parsing.limits import MAX_VALUES, check_limit

HALF_A_SECOND = timedelta(seconds=0.5)


def sheets_as_text(name: str, data: bytes, wanted: str | None, boundary: str) -> dict[str, str]:
    """The sheet that is wanted, or else every visible one."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        chosen = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            chosen = [each.name for each in sheets if each.name.strip().casefold() == wanted.strip().casefold()]
            if not chosen:
                listed = ", ".join(repr(each.name) for each in sheets)
                raise InputError(f"{name} has no sheet {wanted!r}. It has {listed}.")
        texts, cells = {}, 0
        for title in chosen:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            cells += (sheet.total_height + 1) * (sheet.total_width + 1)
            check_limit(name, cells, MAX_VALUES, "cells")
            rows = sheet.to_python(skip_empty_area=False)
            texts[title] = "\n".join(boundary.join(map(_text, row)).rstrip(boundary) for row in rows)
    except InputError:
        raise
    except (CalamineError, ValueError, OverflowError, OSError) as error:
        remedy = "Save it again, with no password and no stray cells far from the data."
        raise InputError(f"{name} cannot be read as a workbook ({error}). {remedy}") from None
    return texts


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime):
        if cell.year <= 1900:  # A time of 24:00 or more, without a date.
            return _text(cell - datetime(1899, 12, 31))
        return (cell + HALF_A_SECOND).isoformat(" ", "seconds")  # Excel holds days, so 14:00 may be 13:59:59.998.
    if isinstance(cell, time):
        return _text(datetime.combine(datetime.min, cell) - datetime.min)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return " ".join(str(cell).split())
