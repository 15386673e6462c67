"""Work out which column of a user's table plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bench.errors import BenchError

_USER = "user uid customer member player person reviewer visitor account listener"
_WEIGHT = "weight rating ratings score count counts plays playcount value stars overall sign trust trustvalue"
INTERACTIONS = {
    "user": _USER,
    "item": "item iid product movie film artist song track game book article group business asin isbn",
    "weight": _WEIGHT,
    "time": "time timestamp ts date datetime createdat unixtime",
    "title": "title name itemtitle itemname",
}
SOCIAL = {
    "user": f"{_USER} source src from fromnode fromuser user1 userid1 usera node1 truster trustor follower",
    "friend": "friend target dst to tonode touser user2 userid2 userb node2 trustee followee followed",
    "weight": _WEIGHT,
}


@dataclass(frozen=True)
class Columns:
    """The usual names for each role, of which the first two are needed, and what the user said they are."""

    usual: Mapping[str, str]
    named: Mapping[str, str | int | None] = field(default_factory=dict)  # a name, a number from 1, or "none"
    setting: str = "dataset.{}_column"  # how the user names one

    def is_header(self, cells: Sequence[str], roles: int = 2) -> bool:
        return sum(bool(self._matches(role, cells)) for role in self.usual) >= roles

    def in_header(self, header: Sequence[str], source: str) -> dict[str, int]:
        if "friend" in self.usual and len(header) == 2 and not self.is_header(header) and not any(self.named.values()):
            return {"user": 0, "friend": 1}  # whatever they are called, two columns of a social file are its two ends
        places = {}
        for order, role in enumerate(self.usual):
            found = self._matches(role, header)
            if isinstance(number := self.named.get(role), int):
                found = [number - 1] if 1 <= number <= len(header) else []
            if len(found) == 1:
                places[role] = found[0]
            elif found or order < 2 or self.named.get(role) not in (None, "none"):
                raise BenchError(
                    f"{source} has {'more than one' if found else 'no'} {role} column among {', '.join(header)}; "
                    f"name it with {self.setting.format(role)}=NAME"
                )
        return self._distinct(places, source)

    def by_position(self, width: int, source: str) -> dict[str, int]:
        numbered = {role: number - 1 for role, number in self.named.items() if isinstance(number, int)}
        for role, name in self.named.items():
            if (isinstance(name, str) and name != "none") or not 0 <= numbered.get(role, 0) < width:
                raise BenchError(
                    f"{source} has no column {name!r}; give {self.setting.format(role)} "
                    f"a name in its header, or a number from 1 to {width}"
                )
        free = (place for place in range(width) if place not in numbered.values())
        rest = [role for role in self.usual if role not in numbered and role != "title"]
        guessed = {role: place for role, place in zip(rest, free, strict=False) if self.named.get(role) != "none"}
        return self._distinct(numbered | guessed, source)

    def _distinct(self, places: dict[str, int], source: str) -> dict[str, int]:
        if len(set(places.values())) < len(places) or not set(list(self.usual)[:2]) <= places.keys():
            raise BenchError(
                f"{source} needs a column of its own for each of {', '.join(places)}; check the names given"
            )
        return places

    def _matches(self, role: str, cells: Sequence[str]) -> list[int]:
        plain, name = [_plain(cell) for cell in cells], self.named.get(role)
        if isinstance(name, str):
            exact = [place for place, cell in enumerate(cells) if cell.strip() == name]
            return exact or [place for place, cell in enumerate(plain) if cell and cell == _plain(name) != "none"]
        for suffix in ("id", "", "name"):  # `user_id` wins over `user`, and that over `user_name`
            names = {usual + suffix for usual in self.usual[role].split()}
            if found := [
                place
                for place, cell in enumerate(plain)
                if cell in names and (suffix == "" or role not in ("weight", "time", "title"))
            ]:
                return found
        return []


def _plain(name: str) -> str:
    return re.sub(r":(token|float)$|[\W_]", "", name.casefold())  # RecBole's headers end in a type
