"""A recipe: all that shapes a process's output, other than the download."""

from __future__ import annotations

import hashlib
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.languages.language import DEFAULT_LANGUAGES, Language, named_languages
from siipipe.readers.contract import ReadOptions
from siipipe.records.flat import field_columns
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import ProcessFile
from siipipe.workspace.versions import Version

if TYPE_CHECKING:
    from siipipe.mapping.model.rules import Model

# Raise this when the same inputs give other records or triples: every process is then remade.
OUTPUT_FORMAT = 2
# The street register of a 2014 installation. It is in the database, and so has no file.
REGISTER_TABLE = "toponimo"


class Ingredient(msgspec.Struct, frozen=True):
    """A file that the recipe uses, such as the model or the street register."""

    name: str
    sha256: str


class RecipeFile(msgspec.Struct, frozen=True, kw_only=True):
    """recipe.json. It names no place on this machine, so that a workspace can move."""

    output_format: int = OUTPUT_FORMAT
    settings: ProcessFile  # without the keys that say where and when to fetch
    process_name: str = ""  # as the IRIs have it; the folders may be renamed later
    base_iri: str
    graph: str
    # For records that do not say, and for the register, which covers one town.
    city: str | None
    province: str | None
    register_crs: str | None
    ingredients: dict[str, Ingredient]  # by role

    def bound(self, process: Process, paths: dict[str, Path]) -> Recipe:
        return Recipe(**msgspec.structs.asdict(self), process=process, paths=paths)


class Recipe(RecipeFile, frozen=True, kw_only=True, dict=True):
    """A recipe with its process, and the place of each ingredient."""

    process: Process
    paths: dict[str, Path]
    is_preview: bool = False  # no store is written to

    @classmethod
    def of_version(cls, process: Process, version: Version) -> Recipe:
        stored, kept = (
            files.read_json(version.recipe_file, RecipeFile),
            process.workspace.ingredients,
        )
        if not stored.process_name:  # the first release kept it only in the download's name
            name = version.manifest.download.file.partition(".")[0]
            stored = msgspec.structs.replace(stored, process_name=name)
        paths = {role: kept / one.sha256 for role, one in stored.ingredients.items()}
        register = stored.ingredients.get("register")
        if register and register.name == REGISTER_TABLE and not paths["register"].exists():
            del paths["register"]
        return stored.bound(process, paths)

    @property
    def stored(self) -> RecipeFile:
        return RecipeFile(**{name: getattr(self, name) for name in RecipeFile.__struct_fields__})

    @cached_property
    def digest(self) -> str:
        return _digest(self.stored)

    @property
    def selection_digest(self) -> str:
        """Of the part that says which records there are."""
        keys = ("key", "where", "fields", "missing", "layer", "transform")
        settings = [getattr(self.settings, key) for key in keys]
        return _digest((settings, self.ingredients.get("transform")))

    @property
    def read_options(self) -> ReadOptions:
        own, limits = self.settings, self.process.workspace.settings.limits
        return ReadOptions(own.crs, own.layer, own.lon, own.lat, own.encoding, limits)

    @cached_property
    def languages(self) -> tuple[Language, ...]:
        """Those that `language` names, or else the default."""
        own = {
            role.removeprefix("language "): path for role, path in self.paths.items() if " " in role
        }
        return named_languages(self.settings.language, own) or DEFAULT_LANGUAGES

    def text(self, role: str) -> str:
        return files.read_text(self.paths[role]) if role in self.paths else ""

    @cached_property
    def model(self) -> Model:
        """The model alone, without what the process file adds to it."""
        from siipipe.mapping.model.reader import read_model
        from siipipe.mapping.model.template import instantiate

        text = instantiate(self.text("model"), self.process_name, None)
        return read_model(text, self.ingredients["model"].name)

    def model_reads(self, label: str) -> bool:
        return field_columns([label])[label].casefold() in self._model_columns

    @cached_property
    def _model_columns(self) -> set[str]:
        from siipipe.mapping.km4city import stand_ins

        try:
            names = self.model.columns | self.model.names_in_queries | stand_ins(self.model)
            return {name.casefold() for name in names}
        except SiipipeError:  # a faulty model fails when it is run; the records are still kept
            return set()

    def keep_in(self, version: Version) -> None:
        """Write recipe.json, and copy each ingredient that the workspace has not kept yet."""
        for role, path in self.paths.items():
            kept = self.process.workspace.ingredients / self.ingredients[role].sha256
            if not kept.exists():
                with files.replacing(kept) as partial:
                    shutil.copyfile(path, partial)
                    if files.sha256(partial) != kept.name:
                        raise SiipipeError(f"{path} was edited during the run. Run again.")
                    files.make_durable(partial)
        files.write_json(version.recipe_file, self.stored)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()
