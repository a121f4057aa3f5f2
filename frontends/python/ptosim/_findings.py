"""The findings of the JSON result, as objects."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Location:
    file: str
    line: int  # 0 stands for the file as a whole.
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line > 0 else self.file


@dataclass(frozen=True)
class Note:
    message: str
    location: Location


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: str
    message: str
    locations: tuple[Location, ...]
    notes: tuple[Note, ...]
    count: int

    @property
    def lines(self) -> list[int]:
        return [location.line for location in self.locations]

    def __str__(self) -> str:
        first = f"{self.locations[0]}: {self.severity}: {self.message} [{self.kind}]"
        return "\n".join([first, *(f"{note.location}: note: {note.message}" for note in self.notes)])

    def __repr__(self) -> str:
        return f"<{self.kind} at {self.locations[0]}: {self.message}>"


def location_from(fields: dict[str, Any]) -> Location:
    return Location(fields["file"], fields["line"], fields["column"])


def finding_from(fields: dict[str, Any]) -> Finding:
    return Finding(
        fields["kind"],
        fields["severity"],
        fields["message"],
        tuple(location_from(location) for location in fields["locations"]),
        tuple(Note(note["message"], location_from(note["location"])) for note in fields["notes"]),
        fields["count"],
    )
