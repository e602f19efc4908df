"""All that a process's links are made from, found by reading a few small files."""

import hashlib

import msgspec

from siipipe import files
from siipipe.build.live import Live
from siipipe.errors import did_you_mean
from siipipe.prefixes import expand
from siipipe.records.labels import find_label
from siipipe.workspace.layout import Process
from siipipe.workspace.links import decisions_file

# Raise this when the same records give other links: all links are then made again.
LINKS_FORMAT = 1


class Rule(msgspec.Struct, frozen=True):
    kind: str  # link, within or same_as
    target: str
    predicate: str
    field: str = ""
    by: str | None = None


class Inputs(msgspec.Struct, frozen=True):
    rules: list[Rule]  # those that can be followed
    live: dict[str, Live]  # the process and its targets
    absent: list[str]  # targets that are not loaded yet, or are removed
    faults: list[str]
    digest: str


def rules_of(own: Live | None) -> list[Rule]:
    """By the live version's recipe, so that holds and rollbacks cover the rules too."""
    if own is None:
        return []
    settings = own.recipe.settings
    rules = [Rule("within", name, expand("gis:sfWithin")) for name in settings.within]
    rules += [Rule("same_as", name, expand("owl:sameAs")) for name in settings.same_as]
    if any(entry.link for entry in settings.publish.values()):
        from siipipe.build.published import published_fields

        fields = published_fields(own.recipe, own.labels)
        rules += [Rule("link", f.link, f.property_iri, f.label, f.by) for f in fields if f.link]
    return list(dict.fromkeys(rules))


def link_inputs(process: Process, own: Live | None) -> Inputs:
    workspace, rules = process.workspace, rules_of(own)
    sides = {rule.target: Live.of(Process(workspace, rule.target)) for rule in rules}
    live = {name: one for name, one in (sides | {process.name: own}).items() if one}
    faults = {rule: fault for rule in rules if (fault := _fault(process, rule, live))}
    decisions = [
        files.sha256(path) if path.exists() else None
        for rule in rules
        if rule.kind == "same_as"
        for path in [decisions_file(workspace, process.name, rule.target)]
    ]
    versions = {name: one.graph.manifest.digest for name, one in live.items()}
    made_from = (LINKS_FORMAT, versions, decisions, list(faults.values()))
    return Inputs(
        [rule for rule in rules if rule.target in live and rule not in faults],
        live,
        sorted(sides.keys() - live.keys()),
        list(faults.values()),
        hashlib.sha256(msgspec.json.encode(made_from)).hexdigest(),
    )


def _fault(process: Process, rule: Rule, live: dict[str, Live]) -> str | None:
    target, found = Process(process.workspace, rule.target), live.get(rule.target)
    if not (target.file.exists() or target.downloads.exists()):
        hint = did_you_mean(rule.target, process.workspace.process_names())
        return f"`{rule.kind}` names `{rule.target}`, which is no process. {hint}"
    if not found or rule.kind != "link":
        return None
    if rule.by is None and not found.recipe.settings.key:
        return (
            f"`{rule.field}` links to {rule.target}, which has no `key`."
            ' Name the field that it matches there, with by = "FIELD".'
        )
    if rule.by is not None and not find_label(rule.by, found.labels):
        hint = did_you_mean(rule.by, found.labels)
        return f"`by` names the field `{rule.by}`, which {rule.target} does not have. {hint}"
    return None
