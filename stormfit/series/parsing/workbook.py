"""Excel and OpenDocument workbooks. Each sheet that holds a table is a site."""

import io
import re
import zipfile

from stormfit.errors import InputError, LimitError
from stormfit.files import Upload
from stormfit.processes.pool import Call, Lost, ProcessPool
from stormfit.series.options import ReadOptions
from stormfit.series.parsing.grid import BOUNDARY, Grid
from stormfit.series.parsing.header import read_grid
from stormfit.series.parsing.limits import MAX_UNPACKED_BYTES, WORKBOOK_MEMORY_BYTES, WORKBOOK_SECONDS, check_limit
from stormfit.series.parsing.sheets import sheets_as_text
from stormfit.series.parsing.source import RawSeries, Source

ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
UNNAMED = re.compile(r"(sheet|tabelle|feuil|hoja|blad|foglio|planilha) ?\d*|data|export", re.IGNORECASE)


def is_workbook(file: Upload) -> bool:
    return file.data.startswith((ZIP, COMPOUND_FILE))


def read_workbook(file: Upload, options: ReadOptions) -> tuple[list[Source], list[RawSeries]]:
    sources = [Source(file.name, text, options, sheet) for sheet, text in _sheets(file, options.sheet).items()]
    sources = [source for source in sources if source.text.strip()]
    if not sources:
        raise InputError(f"{file.name} has no sheet with anything on it.", "no_data")
    readings: list[RawSeries] = []
    for source in sources:
        named = len(sources) > 1 or not UNNAMED.fullmatch(source.sheet or "")
        try:
            found = read_grid(Grid(source, BOUNDARY), source.sheet if named else None)
        except InputError as error:
            if len(sources) == 1:
                raise
            if error.code != "no_data":
                raise type(error)(
                    f"{error.detail} To read one sheet alone, set the option `sheet`.", error.code
                ) from None
            found = []
        if not found and len(sources) > 1:
            source.warnings.clear()
            source.warn(None, "this sheet was left out, because it holds no times with values.", "sheet_left_out")
        readings += found
    return sources, readings


def _sheets(file: Upload, wanted: str | None) -> dict[str, str]:
    if file.data.startswith(ZIP):
        try:
            entries = zipfile.ZipFile(io.BytesIO(file.data)).infolist()
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise InputError(f"{file.name} is a damaged workbook. Save it again.") from None
        check_limit(file.name, sum(entry.file_size for entry in entries), MAX_UNPACKED_BYTES, "bytes when unpacked")
    # A small file can ask for gigabytes of cells, and the parser aborts its process when memory runs out.
    with ProcessPool(1, memory_bytes=WORKBOOK_MEMORY_BYTES, preload=(sheets_as_text.__module__,)) as pool:
        (texts,) = pool.run([Call(sheets_as_text, (file.name, file.data, wanted, BOUNDARY), WORKBOOK_SECONDS)])
    if isinstance(texts, Lost):
        raise LimitError(
            f"{file.name} is damaged, or too large to read: its reader {texts.cause}. "
            "Delete any stray cells far from the data, or save the sheet as CSV."
        )
    return texts
