"""Puts today's recipe together, from the process file, luigi.cfg and the files that they name."""

import hashlib
from pathlib import Path

from msgspec.structs import replace

from siipipe import files
from siipipe.build.streets.sources import source_file, source_name
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.fetch.http.addresses import is_web_address, redacted
from siipipe.languages.language import named_languages, own_language_files
from siipipe.stores.opening import open_database
from siipipe.workspace.layout import TEMPLATES, Process, WorkspaceFolder
from siipipe.workspace.process_file import FETCHING_KEYS, ProcessFile, read_process_file
from siipipe.workspace.recipe import REGISTER_TABLE, Ingredient, Recipe

DEFAULT_MODEL = "serviceX.ttl"
CATEGORY_TABLE = "categories.toml"


def todays_recipe(process: Process, settings: ProcessFile | None = None) -> Recipe:
    settings = settings or read_process_file(process)
    workspace, defaults = process.workspace, process.workspace.settings.process_defaults
    paths = _ingredient_paths(process, settings)
    ingredients = {role: Ingredient(path.name, files.sha256(path)) for role, path in paths.items()}
    if "register" not in paths and source_name(process, settings, "streets"):
        ingredients |= _register_in_database(workspace)
    graph = workspace.settings.absolute(settings.graph or f"Servizi/{process.name}")
    shared = (workspace.settings.streets_graph, workspace.settings.metadata_graph)
    if graph in map(workspace.settings.absolute, shared):
        raise SiipipeError(f"All processes share the graph <{graph}>. Set another `graph`.")
    blank = ProcessFile(source="-")
    return Recipe(
        settings=replace(
            _without_secrets(settings), **{key: getattr(blank, key) for key in FETCHING_KEYS}
        ),
        process_name=process.name,
        base_iri=workspace.settings.base_iri,
        graph=graph,
        city=defaults.get("city"),
        province=defaults.get("province"),
        register_crs=settings.streets_crs or defaults.get("streets_crs"),
        ingredients=ingredients,
        process=process,
        paths=paths,
    )


def _register_in_database(workspace: WorkspaceFolder) -> dict[str, Ingredient]:
    """The table `toponimo` of a 2014 installation."""
    if not workspace.settings.database:  # an embedded database has no tables but siipipe's own
        return {}
    with open_database(workspace) as database:
        rows = "".join(sorted(map(repr, database.existing_streets())))
    digest = hashlib.sha256(rows.encode()).hexdigest()
    return {"register": Ingredient(REGISTER_TABLE, digest)} if rows else {}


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
    register = source_name(process, settings, "streets")
    if register and register != REGISTER_TABLE:
        paths["register"] = source_file(workspace, settings, "streets", register)
    if register:
        optional["decisions"] = decisions_path(workspace, str(paths.get("register", register)))
    if register and (boundary := source_name(process, settings, "boundary")):
        paths["boundary"] = source_file(workspace, settings, "boundary", boundary)
    own_languages = own_language_files(settings.language, workspace.root)
    if settings.language:
        named_languages(settings.language, own_languages)  # refuses an unknown one
    paths |= {f"language {code}": path for code, path in own_languages.items()}
    if settings.shapes:
        paths["shapes"] = workspace.root / settings.shapes
        if not paths["shapes"].is_file():
            raise SiipipeError(f"The shapes {paths['shapes']} are not there. Correct `shapes`.")
    if settings.transform:
        from siipipe.build.records.transform import imported_files, module_path

        paths["transform"] = module_path(workspace.root, settings.transform)
        imported = imported_files(workspace.root, paths["transform"])
        paths |= {f"import:{name}": path for name, path in imported.items()}
    return paths | {role: path for role, path in optional.items() if path.is_file()}


def _without_secrets(settings: ProcessFile) -> ProcessFile:
    """The recipe is stored, and a web address may hold a password or a token."""
    names = {key: getattr(settings, key) for key in ("streets", "boundary")}
    web = {key: redacted(name) for key, name in names.items() if is_web_address(str(name))}
    return replace(settings, **web)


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
