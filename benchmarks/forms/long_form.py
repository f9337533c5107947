"""Makes a long XLSForm with two languages, and logic on most questions."""

from io import BytesIO

import numpy as np
from xlsxwriter import Workbook

QUESTIONS = 500
REGIONS, TOWNS = 20, 1000
HEADER = ["type", "name", "label::English (en)", "label::Deutsch (de)", "relevant", "constraint"]
HEADER += ["calculation", "choice_filter"]


def question_rows(number: int, rng: np.random.Generator) -> list[list[str]]:
    """Makes ten questions. Their first decides what is shown here and in some later ones."""
    earlier = rng.integers(number + 1)
    shown = f"${{open{number}}} != 'no' and not(selected(${{open{earlier}}}, 'no'))"
    count, price, region = (f"${{{name}{number}}}" for name in ("count", "price", "region"))
    rows = [
        ["select_one yes_no", "open", "", "", "", ""],
        ["integer", "count", shown, ". >= 0 and . < 1000", "", ""],
        ["decimal", "price", shown, f". > 0 and . * coalesce({count}, 0) < 1e6", "", ""],
        ["decimal", "worth", shown, "", f"round({count} * {price}, 2)", ""],
        ["select_one region", "region", shown, "", "", ""],
        ["select_one region", "from", shown, "", "", f"name != {region}"],
        ["select_multiple goods", "goods", shown, "count-selected(.) <= 3", "", ""],
        ["text", "code", shown, "regex(., '[A-Z]{2}[0-9]{4,8}')", "", ""],
        ["date", "day", shown, ". <= today()", "", ""],
        ["select_one yes_no", "again", shown, "", "", ""],
    ]
    if number % 10 == 0:
        rows[5] = ["select_one town", "town", shown, "", "", f"region = {region}"]
    return [
        [
            kind,
            f"{name}{number}",
            f"The {name} of shelf {number}",
            f"Regal {number}: {name}",
            *logic,
        ]
        for kind, name, *logic in rows
    ]


def long_xlsform(seed: int, sections: int, questions: int = QUESTIONS) -> bytes:
    """With no sections, it is a repeat of ten questions, which fifty entries make as long."""
    rng, tens = np.random.default_rng(seed), np.arange(questions // 10)
    survey = [HEADER]
    if not sections:
        survey += [["begin_repeat", "shelves", "Shelves"], *question_rows(0, rng), ["end_repeat"]]
    for part, numbers in enumerate(np.array_split(tens, sections) if sections else []):
        survey.append(["begin_group", f"part{part}", f"Part {part}", f"Teil {part}"])
        survey += [row for number in numbers for row in question_rows(number, rng)]
        survey.append(["end_group"])
    lists = {
        "yes_no": ["yes", "no"],
        "goods": [f"item{number}" for number in range(8)],
        "region": [f"region{number}" for number in range(REGIONS)],
        "town": [f"town{number}" for number in range(TOWNS)],
    }
    choices = [["list_name", "name", *HEADER[2:4], "region"]] + [
        [name, one, one.title(), one.upper(), f"region{place % REGIONS}" * (name == "town")]
        for name, names in lists.items()
        for place, one in enumerate(names)
    ]
    with Workbook(file := BytesIO()) as book:
        for title, rows in {"survey": survey, "choices": choices}.items():
            sheet = book.add_worksheet(title)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return file.getvalue()
