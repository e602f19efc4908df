"""A recipe: all that shapes a process's output, other than the download."""

import hashlib
import shutil
from pathlib import Path

import msgspec

from siipipe import files
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.workspace.layout import TEMPLATES, Process, WorkspaceFolder
from siipipe.workspace.process_file import FETCHING_KEYS, ProcessFile, read_process_file
from siipipe.workspace.versions import Edition

# Raise this when the same inputs give other records or triples: every process is then remade.
OUTPUT_FORMAT = 1
DEFAULT_MODEL = "serviceX.ttl"
CATEGORY_TABLE = "categories.toml"


class Ingredient(msgspec.Struct, frozen=True):
    name: str
    sha256: str


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """recipe.json. It names no place on this machine, so that a workspace can move."""

    output_format: int = OUTPUT_FORMAT
    settings: ProcessFile
    base_iri: str
    graph: str
    # For records that do not say, and for the register, which covers one town.
    city: str | None
    province: str | None
    register_crs: str | None
    ingredients: dict[str, Ingredient]

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()

    @property
    def selection_digest(self) -> str:
        keys = ("key", "where", "fields", "missing", "layer", "transform")
        chosen = [getattr(self.settings, key) for key in keys], self.ingredients.get("transform")
        return hashlib.sha256(msgspec.json.encode(chosen)).hexdigest()


class Setup(msgspec.Struct, frozen=True):
    """Today's recipe, with the whole process file and the files that the recipe names."""

    process: Process
    settings: ProcessFile
    recipe: Recipe
    paths: dict[str, Path]
    is_trial: bool = False  # no store is written to

    def text(self, role: str) -> str:
        return files.read_text(self.paths[role]) if role in self.paths else ""


def todays_setup(process: Process, settings: ProcessFile | None = None) -> Setup:
    settings = settings or read_process_file(process)
    workspace, defaults = process.workspace, process.workspace.settings.process_defaults
    paths = _ingredient_paths(process, settings)
    ingredients = {role: Ingredient(path.name, files.sha256(path)) for role, path in paths.items()}
    if "register" not in paths and register_name(workspace, settings):
        from siipipe.build.streets import existing_register_digest

        if digest := existing_register_digest(workspace):
            ingredients["register"] = Ingredient("toponimo", digest)
    blank = ProcessFile(source="-")
    recipe = Recipe(
        settings=msgspec.structs.replace(
            settings, **{key: getattr(blank, key) for key in FETCHING_KEYS}
        ),
        base_iri=workspace.settings.base_iri,
        graph=workspace.settings.absolute(settings.graph or f"Servizi/{process.name}"),
        city=defaults.get("city"),
        province=defaults.get("province"),
        register_crs=settings.streets_crs or defaults.get("streets_crs"),
        ingredients=ingredients,
    )
    shared = (workspace.settings.streets_graph, workspace.settings.metadata_graph)
    if recipe.graph in map(workspace.settings.absolute, shared):
        raise SiipipeError(f"All processes share the graph <{recipe.graph}>. Set another `graph`.")
    return Setup(process, settings, recipe, paths)


def _ingredient_paths(process: Process, settings: ProcessFile) -> dict[str, Path]:
    workspace = process.workspace
    paths = {
        "model": _model_path(process, settings),
        "known_categories": TEMPLATES / CATEGORY_TABLE,
    }
    optional = {
        "own_categories": workspace.models / CATEGORY_TABLE,
        "corrections": workspace.corrections / f"{process.name}.csv",
    }
    if register := register_name(workspace, settings):
        optional["decisions"] = decisions_path(workspace, register)
    if register and register != "toponimo":
        paths["register"] = workspace.root / register
        if not paths["register"].is_file():
            raise SiipipeError(
                f"The street register {paths['register']} is not there. Correct `streets`."
            )
    if settings.transform:
        from siipipe.build.transform import module_path

        paths["transform"] = module_path(workspace.root, settings.transform)
    return paths | {role: path for role, path in optional.items() if path.is_file()}


def register_name(workspace: WorkspaceFolder, settings: ProcessFile) -> str | None:
    """The register's path, `toponimo` for a table that a database already has, or None."""
    default = workspace.settings.process_defaults.get("streets", "toponimo")
    name = default if settings.streets is True else settings.streets
    return name if isinstance(name, str) and name.lower() not in ("", "false") else None


def decisions_path(workspace: WorkspaceFolder, register: str) -> Path:
    return workspace.corrections / "streets" / f"{Path(register).stem}.toml"


def _model_path(process: Process, settings: ProcessFile) -> Path:
    workspace = process.workspace
    own = workspace.models / f"{process.name}.ttl"
    if not settings.model and own.is_file():
        return own
    name = settings.model or workspace.settings.process_defaults.get("model", DEFAULT_MODEL)
    for folder in (workspace.models, workspace.root, TEMPLATES):
        if (folder / name).is_file():
            return folder / name
    known = [path.name for folder in (workspace.models, TEMPLATES) for path in folder.glob("*.ttl")]
    raise SiipipeError(
        f"There is no model `{name}` in {workspace.models}. {did_you_mean(name, known)}"
    )


def keep_recipe(setup: Setup, edition: Edition) -> None:
    for role, path in setup.paths.items():
        kept = setup.process.workspace.ingredients / setup.recipe.ingredients[role].sha256
        if not kept.exists():
            with files.replacing(kept) as partial:
                shutil.copyfile(path, partial)
                if files.sha256(partial) != kept.name:
                    raise SiipipeError(f"{path} was edited during the run. Run again.")
                files.make_durable(partial)
    files.write_json(edition.recipe_file, setup.recipe)


def kept_recipe(edition: Edition) -> Recipe:
    return files.read_json(edition.recipe_file, Recipe)
