"""What a file's columns may be called, and what each may hold."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from crowdveil.pointfiles.currencies import currency_named

BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
EXACT, WORD, HINT = 3, 2, 1  # how surely a heading names a field


@lru_cache(maxsize=4096)
def words(heading: str) -> tuple[str, ...]:
    """Splits a heading into words, so that `stopLat` and `STOP_LAT` both give ("stop", "lat")."""
    letters = unicodedata.normalize("NFKD", heading[:200])
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain)
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    return "".join(words(heading))


@lru_cache(maxsize=256)
def keys(names: str) -> tuple[str, ...]:
    return tuple(map(key, names.split()))


def split_unit(heading: str) -> tuple[str, str]:
    """Splits off a heading's unit: `Duration (min)` gives ("Duration ", "min")."""
    heading = unicodedata.normalize("NFKC", heading[:200])
    return BRACKETED.sub("", heading), "".join(BRACKETED.findall(heading)[-1:])


@dataclass(frozen=True)
class Field:
    """A column that a kind of file may have. The lists of names are separated by spaces."""

    name: str
    aliases: str = ""  # other whole headings, the likeliest first
    words: str = ""  # words that name it within a longer heading
    stems: str = ""  # letters that do so even within a word
    hints: str = ""  # words that name it only by convention
    required: bool = False
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    units: Mapping[str, float] = field(default_factory=dict)  # each as a multiple of the field's
    money: bool = False

    def fit(self, heading: str) -> float:
        """Returns how surely the heading names this field; 0 if it does not."""
        (whole, bare), found = plain_forms(heading[:200])
        names = keys(f"{self.name} {self.aliases}")
        for candidate in (whole, bare):
            if candidate in names:
                return EXACT + 1 / (2 + names.index(candidate))
        if self.money and self.currency_of(heading):
            return EXACT
        if len(found) > 10:  # a sentence
            return 0
        if not found.isdisjoint(keys(self.words)) or any(map(whole.count, keys(self.stems))):
            return WORD
        return 0 if found.isdisjoint(keys(self.hints)) else HINT

    def currency_of(self, heading: str) -> str:
        """Returns the currency in a heading such as reward_usd, EUR reward or Pay in dollars."""
        names = "|".join(keys(f"{self.name} {self.aliases}"))
        found = re.fullmatch(f"(?:{names})(?:in(?=...))?(.+)|(.+)(?:{names})", key(heading))
        return currency_named(found[1] or found[2]) if found else ""


@lru_cache(maxsize=4096)
def plain_forms(heading: str) -> tuple[tuple[str, str], set[str]]:
    """Returns a heading's key with and without its unit, and its words."""
    return (key(heading), key(split_unit(heading)[0])), set(words(heading))


LAT = Field(
    "lat",
    aliases="latitude",
    words="lat latt lati latdd declat geolat gpslat ylat enlem lintang",
    stems="latitud lattitud latitut latwgs breitengrad breedtegraad breddegrad leveysaste "
    "geografischebreite zeměpisnášířka szerokośćgeo широта γεωγραφικόπλάτος خط_العرض ละติจูด "
    "vĩ_độ 纬度 緯度 위도",
    hints="y ycoord ycoordinate coordy pointy posy utmy utmn northing north nord hochwert breite "
    "szerokość šířka szélesség",
    required=True,
    low=-90,
    high=90,
)
LON = Field(
    "lon",
    aliases="longitude lng long",
    words="lon lng long longi londd longdd declon declong geolon gpslon xlon xlong boylam bujur",
    stems="longitud longtitud longitut langitud logitud lonwgs longwgs längengrad laengengrad "
    "lengtegraad lengdegrad længdegrad pituusaste geografischelänge zeměpisnádélka długośćgeo "
    "долгота довгота γεωγραφικόμήκος خط_الطول ลองจิจูด kinh_độ 经度 經度 経度 경도",
    hints="x xcoord xcoordinate coordx pointx posx utmx utme easting east ost rechtswert länge "
    "laenge długość délka hosszúság",
    required=True,
    low=-180,
    high=180,
)
# Both coordinates in one cell.
POINT = Field(
    "point",
    words="geopoint point geometry geom wkt geojson shape coordinates coordinate coords location "
    "position gps latlon latlng latlong lonlat lnglat koordinaten coordonnées coordenadas",
)


def recognised(headings: Sequence[str], fields: Sequence[Field]) -> int:
    """Returns how many different fields these cells name, if they are a header."""
    named = set()
    for heading in headings[:100]:
        if any(map(str.isalpha, heading[:200])):
            fit, name = max((field.fit(heading), field.name) for field in fields)
            if fit:
                named.add(name)
    return len(named)
