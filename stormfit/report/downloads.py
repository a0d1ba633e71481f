"""Tables that are too long to print, as files inside the report."""

import base64
import codecs

from stormfit.api.rows import RowTable


def csv_address(table: RowTable) -> str:
    """With a byte order mark, without which Excel garbles accents."""
    return "data:text/csv;base64," + base64.b64encode(b"".join([codecs.BOM_UTF8, *table.csv()])).decode()
