"""Dates, times and durations as a spreadsheet shows them, from their number formats (ECMA-376, 18.8.31)."""

import datetime
import re
from functools import cache

ISO_DATE, ISO_TIME = "yyyy-mm-dd", "hh:mm:ss"
# The formats that a workbook names by number. Where the look follows the reader's region, ours is ISO's.
BUILT_IN = {
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 59)], ISO_DATE),
    **dict.fromkeys(range(32, 36), ISO_TIME),
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: f"{ISO_DATE} hh:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
}
REGIONAL = {"f800": ISO_DATE, "x-sysdate": ISO_DATE, "f400": ISO_TIME, "x-systime": ISO_TIME}
# Not the `calendar` module's, which follow the locale.
MONTHS = "January February March April May June July August September October November December"
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
SECONDS = {"h": 3600, "m": 60, "s": 1}
DAY = 86_400

TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^]]*]|general|e[-+]|am/pm|a/p|\.0{1,3}|([ymdhsega])\1*|.', re.I | re.S
)
FIELD = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)]", re.I)
LOCALE = re.compile(r"\[\$[^]-]*-([^]]*)]")
ENGLISH = re.compile(r"0*1?0?[0-9a-f]{1,2}09|en(?:-\w+)?", re.I)  # in the Gregorian calendar


@cache
def _tokens(code: str) -> list[str]:
    """Of the format's first section. Minutes, which it spells like months, become `n`."""
    locale = LOCALE.search(code)
    code = REGIONAL.get(locale[1].lower(), code) if locale else code
    tokens = [token[0] for token in TOKEN.finditer(code)]
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    fields = [index for index, token in enumerate(tokens) if FIELD.fullmatch(token)]
    units = ["", *(tokens[index].lstrip("[")[0].lower() for index in fields), ""]
    for index, before, after in zip(fields, units, units[2:], strict=False):
        if tokens[index].lower() in ("m", "mm") and (before == "h" or after == "s"):
            tokens[index] = "n" * len(tokens[index])
    return tokens


def is_date(code: str) -> bool:
    return any(FIELD.fullmatch(token) for token in _tokens(code))


def is_foreign(code: str) -> bool:
    """Whether it needs the eras, the calendar or the words of a language other than English."""
    tokens = [token.lower() for token in _tokens(code)]
    if any(re.fullmatch(r"e+|g+|a{3,}|\[dbnum.*", token) for token in tokens):
        return True
    locale = LOCALE.search(code)
    if not locale or locale[1].lower() in REGIONAL or ENGLISH.fullmatch(locale[1]):
        return False
    other_calendar = re.fullmatch(r"0*(?:[2-9a-f]|[1-9a-f][0-9a-f]{1,3})[0-9a-f]{4}", locale[1], re.I)
    return bool(other_calendar) or any(token.startswith(("mmm", "ddd")) for token in tokens)


def in_iso(code: str) -> str:
    """A format with the same parts that needs no language."""
    return f"{ISO_DATE} {ISO_TIME}" if any(token[0] in "hH" for token in _tokens(code)) else ISO_DATE


def shown(days: float, code: str, from_1904: bool) -> str:
    """A cell's number in a format for which `is_date` holds. OverflowError if it is beyond the calendar."""
    tokens = _tokens(code)
    words = [token.lower() for token in tokens]
    digits = max((len(word) - 1 for word in words if word.startswith(".0")), default=0)
    seconds, fraction = divmod(int(abs(days) * DAY * 10**digits + 0.5), 10**digits)
    dated = any(re.fullmatch("y+|m+|d+", word) for word in words)
    sign = "-" if days < 0 and not dated else ""
    start = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30)
    # Excel counts a 29 February 1900, so the days before it are one off.
    start += datetime.timedelta(days=not from_1904 and 0 <= days < 60)
    moment = start + datetime.timedelta(seconds=-seconds if days < 0 and dated else seconds)
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in words or "a/p" in words else moment.hour
    numbers = {"y": moment.year % 100, "m": moment.month, "d": moment.day}
    numbers |= {"h": hour, "n": moment.minute, "s": moment.second}
    names = {"m": MONTHS.split()[moment.month - 1], "d": WEEKDAYS.split()[moment.weekday()]}

    def text(token: str, word: str) -> str:
        letter, length = word[0], len(word)
        if letter == "[":  # all the time that has passed, or a colour or a language
            return f"{seconds // SECONDS[word[1]]:0{length - 2}}" if FIELD.fullmatch(word) else ""
        if letter == "y":
            return f"{moment.year:04}" if length > 2 else f"{numbers['y']:02}"
        if letter in names and length > 2:
            return names[letter][: 3 if length == 3 else 1 if word == "mmmmm" else None]
        if letter in numbers:
            return f"{numbers[letter]:0{min(length, 2)}}"
        if word in ("am/pm", "a/p"):
            return (token.upper() if length > 3 else token).split("/")[moment.hour >= 12]
        if word.startswith(".0"):
            return f".{fraction:0{digits}}"
        return {'"': token[1:-1], "\\": token[1:], "_": "", "*": ""}.get(letter, token)

    return sign + "".join(map(text, tokens, words)).strip()
