"""Currencies as cells and headings name them: by code, sign or word."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

CURRENCY = re.compile(r"[A-Z]{3}|kr\.?|zł|Kč|Ft|Rs\.?|Rp|元|円|원")
LOCAL_SIGNS = {"JPY": {"円"}, "CNY": {"元"}, "TWD": {"元"}, "KRW": {"원"}, "INR": {"Rs"}}


def is_currency(text: str) -> bool:
    symbol = unicodedata.category(text[-1]) == "Sc" and len(text) <= 3
    return symbol or CURRENCY.fullmatch(text) is not None


def currency_in(text: str) -> str:
    """Returns the currency that a cell or a heading's unit names, or "" for none."""
    sign = re.sub(r"[\d\s.,'’()+-]", "", unicodedata.normalize("NFKC", text[:100]))
    return sign if sign and is_currency(sign) else ""


@cache
def currency_codes() -> set[str]:
    from babel.numbers import list_currencies

    return list_currencies()


def currency_named(unit: str) -> str:
    """Reads a heading's unit such as usd, dollars or cents as a code or a word, or else as ""."""
    if len(unit := unit.strip()) < 3:
        return ""
    if unit.upper() in currency_codes():
        return unit.upper()
    known = {"cent", "pence", *map(currency_word, currency_codes())}
    return word if (word := unit.split()[-1].lower().removesuffix("s")) in known else ""


def currency_word(currency: str) -> str:
    from babel.numbers import get_currency_name

    return get_currency_name(currency, locale="en").split()[-1].lower()


@cache
def signs_of(currency: str) -> set[str]:
    """Returns the ways to write a currency, abroad and at home: CAD, CA$, $ and dollar."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_currency_symbol

    signs = {currency, get_currency_symbol(currency, "en"), currency_word(currency)}
    with suppress(UnknownLocaleError, ValueError):
        signs.add(get_currency_symbol(currency, Locale.parse(f"und_{currency[:2]}")))
    signs = {currency_in(sign) or sign for sign in signs} | LOCAL_SIGNS.get(currency, set())
    return signs | (
        {"$", f"{currency[:2]}$", f"{currency[0]}$"} if "$" in "".join(signs) else set()
    )
