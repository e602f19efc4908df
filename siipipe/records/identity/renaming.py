"""Objects to a version in which an IRI would pass to another thing, or a thing get another IRI."""

from collections.abc import Iterator

from siipipe.records.changes import differs_sql
from siipipe.records.identity.candidates import Candidate
from siipipe.records.identity.evidence import Evidence
from siipipe.records.identity.resemblance import Comparison, compare_records
from siipipe.records.identity.roles import Roles
from siipipe.records.identity.row_numbers import is_row_number
from siipipe.records.identity.shared_fields import MOVED_M, Pair
from siipipe.records.identity.texts import plain
from siipipe.records.stored import SOURCE_COLUMNS
from siipipe.table import Table, new_table, new_view
from siipipe.wording import counted

# So many records that plainly stay are compared as well, to show which fields are live.
_SAMPLE = 200
# In a smaller file, a status may be unique by chance.
_FEWEST_FOR_A_MARK = 4
# Records without marks have reappeared only if this share of the changed ones have.
_MOST = 0.6
# One field weighs at most 1, and so do a status and a flag that goes with it.
_MORE_THAN_ONE_FIELD = 1.2
_RARE = 0.02  # a share of the file's records
_PART = 2000  # of the unchanged records
_NEAR_DEGREES = 0.005  # about 500 m


def renaming_objections(before: Table, after: Table, roles: Roles, is_new_key: bool) -> list[str]:
    """Both tables have the stored shape, `is_removed`, and `id`: the record's key or its IRI.

    `before` has the removed records too, and `roles.ignored` the fields that `id` is made of.
    `is_new_key` says that the process file now makes ids in another way.
    """
    changed = _changed_ids(before, after)
    if not (changed.count("is_new") and changed.count("is_old")):
        return []
    keys = new_view(after.con, f"SELECT key, hash(key) AS ordinal FROM {after}")
    is_counter = is_row_number(keys, "key")
    doubtful = f"SELECT * FROM {changed} QUALIFY NOT {_stays_sql(is_counter)}"
    doubts = new_table(after.con, doubtful)
    if not (doubts.count("is_new") and doubts.count("is_old")):
        return []
    sample = f"SELECT id FROM {changed} ANTI JOIN {doubts} USING (id) ORDER BY id LIMIT {_SAMPLE}"
    ids = f"(SELECT id FROM {doubts} UNION ALL ({sample}))"
    new, old = (new_table(after.con, _rows_sql(side, "SEMI", ids)) for side in (after, before))
    same = new_view(after.con, _rows_sql(after, "ANTI", ids))

    def objections_among(others: Table) -> list[str]:
        found = compare_records(new, old, others, roles)
        moved = [(one, was) for one, was in found.matches.items() if one.id != was.id]
        if is_new_key and (living := [pair for pair in moved if not pair[1].is_removed]):
            return [renamed_objection(len(living), living[0][1].id, living[0][0].id)]
        return list(_objections(found, _plainly(moved, found, doubts.count("is_new")), is_counter))

    # What is not suspect beside a part of a large file is not suspect beside all of it.
    part = new_table(after.con, f"FROM {same} LIMIT {_PART}")
    objections = objections_among(part)
    return objections_among(same) if objections and part.count() == _PART else objections


def _rows_sql(records: Table, join: str, ids: str) -> str:
    columns = ", ".join(SOURCE_COLUMNS)
    return f"SELECT id, is_removed, {columns} FROM {records} {join} JOIN {ids} USING (id)"


def _changed_ids(before: Table, after: Table) -> Table:
    """A row for each id that comes, goes or stands for other values, with its name and place."""
    place = "coalesce({0}.source_lon || ' ' || {0}.source_lat, {0}.fullAddress)"
    shift = "abs(old.{0}::DOUBLE - new.{0}::DOUBLE)"
    return new_table(
        after.con,
        f"""SELECT id, new.fields IS NOT NULL AS is_new, old.fields IS NOT NULL AS is_old,
            old.is_removed AS is_back, old.name AS old_name, new.name AS new_name,
            {place.format("old")} AS old_place, {place.format("new")} AS new_place,
            greatest({shift.format("source_lon")}, {shift.format("source_lat")}) AS shift
        FROM {before} AS old FULL JOIN {after} AS new USING (id)
        WHERE if(old.is_removed, new.fields IS NOT NULL, {differs_sql(SOURCE_COLUMNS)})""",
    )


def _stays_sql(is_counter: bool) -> str:
    """Most edits leave a record its own name or its own place, and need no closer look."""

    def keeps(trait: str) -> str:
        sharers = (f"count(*) OVER (PARTITION BY {side}_{trait})" for side in ("old", "new"))
        return f"old_{trait} = new_{trait} AND greatest({', '.join(sharers)}) = 1"

    # The next tenant may have the same row number, as well as the same place.
    is_same_tenant = "old_name IS NOT DISTINCT FROM new_name" if is_counter else "true"
    is_near = f"coalesce(shift < {_NEAR_DEGREES}, true)"
    stays = f"{keeps('name')} AND {is_near} OR {keeps('place')} AND {is_same_tenant}"
    return f"coalesce(NOT is_back AND ({stays}), false)"


def _objections(found: Comparison, moved: list[Pair], is_counter: bool) -> Iterator[str]:
    before, after = ({record.id: record for record in side} for side in (found.old, found.new))
    living = {id for id, record in before.items() if not record.is_removed}
    swapped = [(new, old) for new, old in moved if new.id in living or old.id in after]
    if swapped:
        new, old = swapped[0]
        yield (
            f"{counted(len(swapped), 'record')} would trade IRIs with others, as when rows are"
            f" renumbered: what was {old.id} is now {new.id}"
        )
    elif reused := _reused(found, before, is_counter):
        yield f"{counted(len(reused), 'IRI')} would pass to another thing, such as {reused[0]}"
    gone = {plain(id): old for id, old in before.items() if id not in after}
    come = [new for id, new in after.items() if id not in living]
    respelt = {new: gone[plain(new.id)] for new in come if plain(new.id) in gone}
    recoded = [(new, old) for new, old in moved if new.id not in living and old.id not in after]
    if renamed := respelt | _unedited(recoded, found):
        new, old = next(iter(renamed.items()))
        yield renamed_objection(len(renamed), old.id, new.id)


def renamed_objection(count: int, old: str, new: str) -> str:
    return f"{counted(count, 'record')} would get a new IRI: what was {old} would be {new}"


def _plainly(moved: list[Pair], found: Comparison, doubtful: int) -> list[Pair]:
    """The records that are plainly there under another id."""
    scales = found.scales
    weighed = {pair: scales.weigh(*pair) for pair in moved}
    marked = {pair for pair, evidence in weighed.items() if _is_plain(evidence, scales.size)}
    copied = {
        pair
        for pair, evidence in weighed.items()
        if pair not in marked
        and not evidence.edits
        and evidence.support > _MORE_THAN_ONE_FIELD
        and scales.singles_out(evidence.shared)
    }
    before = {record.id: record for record in found.old}
    own_pairs = (scales.weigh(new, before[new.id]) for new, _ in copied if new.id in before)
    is_wholesale = len(marked | copied) >= _MOST * doubtful
    is_more_than_a_status = any(
        one.moved or one.renamed or one.unlike > _MORE_THAN_ONE_FIELD for one in own_pairs
    )
    plainly = marked | copied if is_wholesale and is_more_than_a_status else marked
    return [pair for pair in weighed if pair in plainly]


def _is_plain(evidence: Evidence, size: int) -> bool:
    """Two neighbours may well trade their statuses, or their counts of free bikes."""
    if evidence.same_name or evidence.same_address:
        return True
    if evidence.has_worded_mark and evidence.own_marks + evidence.same_spot > 1:
        return True
    is_marked = evidence.same_spot or (evidence.has_worded_mark and size >= _FEWEST_FOR_A_MARK)
    return is_marked and not evidence.edits


def _unedited(pairs: list[Pair], found: Comparison) -> dict[Candidate, Candidate]:
    """A successor may have the same name, but it has codes of its own or stands a little apart."""

    def is_unedited(one: Evidence) -> bool:
        return not (one.other_codes or one.renamed or one.moved or one.metres or one.edits > 1)

    same = dict(pair for pair in pairs if is_unedited(found.scales.weigh(*pair)))
    # What sets a successor apart may be among the live figures, so a rare case proves nothing.
    return {} if found.live_fields and len(same) < _RARE * found.scales.size else same


def _reused(found: Comparison, before: dict[str, Candidate], is_counter: bool) -> list[str]:
    return [
        new.id
        for new in found.new
        if (old := before.get(new.id))
        and found.matches.get(new) is not old
        and _is_another_thing(found.scales.weigh(new, old), is_counter)
    ]


def _is_another_thing(evidence: Evidence, is_counter: bool) -> bool:
    """The publisher's own code is believed against much; a row number is not."""
    if evidence.own_marks > (evidence.same_name and evidence.is_far):
        return False
    against = [evidence.other_codes > 0, evidence.other_town]
    if is_counter:
        against += [evidence.renamed, evidence.other_address, (evidence.metres or 0) > MOVED_M]
    else:
        against += [evidence.unrelated_name, evidence.is_far and not evidence.other_town]
    return sum(against) >= 2 and (is_counter or not evidence.same_place)
