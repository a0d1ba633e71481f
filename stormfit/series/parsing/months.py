"""Month names, as a spreadsheet writes them in its user's language."""

NAMES = (
    "january enero janvier januar jänner gennaio janeiro januari",
    "february febrero février fevrier februar febbraio fevereiro februari",
    "march marzo mars märz mrz março maart mrt marts",
    "april abril avril aprile",
    "may mayo mai maggio maio mei maj",
    "june junio juin juni giugno junho",
    "july julio juillet juli luglio julho",
    "august agosto août aout augustus augusti",
    "september septiembre septembre settembre setembro",
    "october octubre octobre oktober ottobre outubro",
    "november noviembre novembre novembro",
    "december diciembre décembre decembre dezember dicembre dezembro",
)
SHORTEST = 3


def month_number(word: str) -> int | None:
    """A name may be cut short, as long as only one month begins so: `juil` is July, and `jui` is nothing."""
    word = word.lower()
    months = [at + 1 for at, names in enumerate(NAMES) if any(name.startswith(word) for name in names.split())]
    return months[0] if len(months) == 1 and len(word) >= SHORTEST else None
