"""A publisher that edits a real file as publishers do, and knows which thing each row is."""

import csv
import io
import json
import random
import re
from copy import deepcopy
from dataclasses import dataclass, field

from tests.city import kml
from tests.publisher.samples import Thing

THING, CODE, ROW, LIVE = "simulated_thing", "CODICE_UNIVOCO", "PROGRESSIVO", "POSTI_LIBERI"
# What the next tenant of a place has too.
_OF_THE_PLACE = re.compile(
    r"(?i)indirizzo|^via|voie|adress|address|civic|street|direcci|comune|city|^cap|zip|postal"
    r"|quartier|arrondiss|municip|provinc|region|^nil|id_nil|boro|distrit|barrio"
)
_NAME = re.compile(r"(?i)^(name|nome|nombre|nom|denominazione)$")


@dataclass
class Publisher:
    chance: random.Random
    listed: list[Thing]
    spare: list[Thing]
    has_codes: bool
    has_row_numbers: bool
    gone: list[Thing] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    row_numbers: dict[int, int] = field(default_factory=dict)
    code_format: str = "{:04}"
    decimals: int = 7
    has_live_figures: bool = False
    form: str = "csv"

    def __post_init__(self):
        self.labels = list(dict.fromkeys(label for one in self.things for label in one.fields))
        firsts = {self._looks(one): one for one in reversed(self.things)}
        self.listed, self.spare = (
            [one for one in things if firsts[self._looks(one)] is one]
            for things in (self.listed, self.spare)
        )
        self.renumber()

    @property
    def things(self) -> list[Thing]:
        return [*self.listed, *self.spare, *self.gone]

    def edited(self, edit: str) -> "Publisher":
        """An edit is not made if it leaves two things that nothing in the file tells apart."""
        copy = deepcopy(self, {id(self.chance): self.chance})
        getattr(copy, edit)()
        return copy if len(set(map(copy._looks, copy.things))) == len(copy.things) else self

    def _looks(self, thing: Thing) -> tuple:
        labels = (label for label in self.labels if not label.startswith("NUOVO_"))
        texts = (re.sub(r"\W", "", thing.fields.get(label, "").lower()) for label in labels)
        return (*texts, self._position(thing))

    def _position(self, thing: Thing) -> tuple | None:
        return thing.position and tuple(round(axis, self.decimals) for axis in thing.position)

    def _new_label(self) -> str:
        return f"CAMPO_{self.chance.randrange(10**6)}"

    def _some_cell(self) -> tuple[Thing, str]:
        thing = self.chance.choice(self.listed)
        return thing, self.chance.choice(
            [one for one in self.labels if one in thing.fields] or [""]
        )

    def add_column(self):
        self.labels.append(label := f"NUOVO_{self.chance.randrange(10**6)}")
        values = self.chance.choice([["2027"], ["sì", "no"], [f"nota {n}" for n in range(1000)]])
        for thing in self.things:
            thing.fields[label] = self.chance.choice(values)

    def drop_column(self):
        if len(self.labels) > 2:
            self.labels.remove(self.chance.choice(self.labels))

    def rename_column(self):
        index, label = self.chance.randrange(len(self.labels)), self._new_label()
        for thing in self.things:
            if self.labels[index] in thing.fields:
                thing.fields[label] = thing.fields.pop(self.labels[index])
        self.labels[index] = label

    def reorder_columns(self):
        self.chance.shuffle(self.labels)

    def reorder_rows(self):
        self.chance.shuffle(self.listed)

    def renumber(self):
        self.row_numbers = {one.number: row for row, one in enumerate(self.listed, 1)}

    def round_positions(self):
        self.decimals = self.chance.choice([4, 5, 6])

    def respell_column(self):
        label = self.chance.choice(self.labels)
        spell = self.chance.choice([str.upper, str.title, lambda text: text.replace(",", " ")])
        for thing in self.things:
            if label in thing.fields:
                thing.fields[label] = " ".join(spell(thing.fields[label]).split())

    def respell_codes(self):
        self.code_format = "{}" if self.code_format != "{}" else "{:04}"

    def mistype(self):
        thing, label = self._some_cell()
        if letters := [
            found.start() for found in re.finditer("[A-Za-z]", thing.fields.get(label, ""))
        ]:
            at, text = self.chance.choice(letters), thing.fields[label]
            thing.fields[label] = text[:at] + text[at] + text[at:]

    def edit_value(self):
        thing, label = self._some_cell()
        if _NAME.match(label):
            thing.fields[label] += " Nuova Sede"
        elif label:
            thing.fields[label] = re.sub(r"\d|$", "77", thing.fields[label], count=1)

    def nudge(self):
        thing = self.chance.choice(self.listed)
        if thing.position:
            thing.position = tuple(
                axis + self.chance.uniform(-1e-4, 1e-4) for axis in thing.position
            )

    def start_live_figures(self):
        self.has_live_figures = True

    def change_format(self):
        self.form = self.chance.choice(["csv", "semicolons", "geojson", "kml"])

    def _list(self, thing: Thing):
        self.listed.insert(self.chance.randint(0, len(self.listed)), thing)
        self.row_numbers.setdefault(thing.number, max(self.row_numbers.values()) + 1)

    def add(self):
        if self.spare:
            self._list(self.spare.pop())

    def remove(self):
        self.gone.append(self.listed.pop(self.chance.randrange(len(self.listed))))

    def bring_back(self):
        if self.gone:
            self._list(self.gone.pop(self.chance.randrange(len(self.gone))))

    def _replace(self, inherited: re.Pattern) -> tuple[Thing, Thing] | None:
        if not self.spare:
            return None
        old, new = self.chance.choice(self.listed), self.spare[-1]
        if self._own_values(old, new, inherited) < 2:  # it would be the same thing, edited
            return None
        self.listed.remove(old)
        self.gone.append(old)
        self.spare.pop()
        new.fields |= {label: text for label, text in old.fields.items() if inherited.search(label)}
        self._list(new)
        return old, new

    def _own_values(self, old: Thing, new: Thing, inherited: re.Pattern) -> int:
        """In how many fields both have a value that nothing else has. A name counts twice."""

        def is_own(thing: Thing, label: str) -> bool:
            text = thing.fields.get(label)
            return bool(text) and sum(one.fields.get(label) == text for one in self.things) == 1

        return sum(
            (is_own(old, label) and is_own(new, label)) * (2 if _NAME.match(label) else 1)
            for label in self.labels
            if not inherited.search(label)
        )

    def replace_on_the_spot(self):
        if pair := self._replace(_OF_THE_PLACE):
            pair[1].position = pair[0].position

    def replace_by_a_namesake(self):
        self._replace(_NAME)

    def _row(self, thing: Thing) -> dict[str, str]:
        row = {label: thing.fields.get(label, "") for label in self.labels}
        if self.has_codes:
            row[CODE] = self.code_format.format(thing.number * 37 + 20)
        if self.has_row_numbers:
            row[ROW] = str(self.row_numbers[thing.number])
        if self.has_live_figures:
            row[LIVE] = str(self.chance.randrange(40))
        return row | {THING: f"T{thing.number}"}

    def download(self) -> str:
        rows = [(self._row(thing), self._position(thing)) for thing in self.listed]
        if self.form == "geojson":
            return _geojson(rows)
        if any(position for _, position in rows):
            rows = [
                (row | dict(zip(("lon", "lat"), at or ("", ""), strict=True)), at)
                for row, at in rows
            ]
        if self.form == "kml" and all(position for _, position in rows):
            return kml([row for row, _ in rows])
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0][0], delimiter=";" if self.form != "csv" else ",")
        writer.writeheader()
        writer.writerows(row for row, _ in rows)
        return text.getvalue()


def _geojson(rows: list[tuple[dict, tuple | None]]) -> str:
    features = [
        {
            "type": "Feature",
            "properties": row,
            "geometry": position and {"type": "Point", "coordinates": position},
        }
        for row, position in rows
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


EDITS = [
    *("add_column", "drop_column", "rename_column", "reorder_columns", "reorder_rows"),
    *("renumber", "round_positions", "respell_column", "respell_codes", "change_format"),
    *("mistype", "edit_value", "nudge", "start_live_figures", "add", "remove", "remove"),
    *("bring_back", "bring_back", "replace_on_the_spot", "replace_by_a_namesake"),
]
