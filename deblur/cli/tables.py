"""Verdicts and training results as text tables and CSV."""

import csv
import io
from typing import Any

from deblur.batch.records import Record
from deblur.cli.messages import plain

CSV_COLUMNS = ("input", "blur_probability", "kind", "size", "noise", "next")


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def verdicts(records: list[Record]) -> str:
    rows = [
        [
            plain(record["input"]),
            f"{record['blur_probability']:.0%}",
            plain(record["kind"]),
            f"{record['size']:.0f} px" if record["size"] else "",
            f"{record['noise']:.2%}" if record["noise"] < 0.5 else f"{record['noise']:.3g}",
            plain(record["next"]),
        ]
        for record in records
    ]
    return (
        _aligned([["file", "blurred", "kind", "size", "noise", "try next"], *rows]) if rows else ""
    )


def _cell(column: str, value: Any) -> Any:
    """A spreadsheet would run a name like =1+1, or read 1e5 as a number; ./ keeps it a path."""
    if not isinstance(value, str):
        return f"{value:.4g}"
    value = plain(value)
    if column == "input":
        return value if value[0].isalpha() or value[0] in "./" else f"./{value}"
    return value if not value or value[0].isalpha() else f"'{value}"


def verdicts_csv(records: list[Record]) -> str:
    """Every field is quoted, so that no locale's separator splits a name."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(CSV_COLUMNS)
    writer.writerows([_cell(key, record[key]) for key in CSV_COLUMNS] for record in records)
    return text.getvalue()


def training(figures: dict[str, Any]) -> str:
    classes = [plain(name) for name in figures["classes"]]
    rows = [[name, *map(str, row)] for name, row in zip(classes, figures["confusion"], strict=True)]
    accuracies = "".join(
        f"{part} accuracy {figures[f'{part}_accuracy']:.1%} "
        f"({figures[f'{part}_images']} source images)\n"
        for part in ("training", "test")
    )
    return f"{accuracies}\n{_aligned([['test examples, true / predicted', *classes], *rows])}"
