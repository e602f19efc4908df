"""A process's versions, oldest first."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

import msgspec

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.records import stored
from siipipe.records.diff import diff_sql
from siipipe.records.merged import fewest_files
from siipipe.sql import Connection
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import (
    GraphFolder,
    Rollback,
    Version,
    dated_folders,
    version_name,
    version_time,
)


class History(msgspec.Struct, frozen=True, dict=True):
    """The folders are listed once, so a history does not see versions that are made after it."""

    process: Process
    versions: list[Version]

    @classmethod
    def of(cls, process: Process) -> History:
        return cls(process, [Version(folder) for folder in dated_folders(process.downloads)])

    def __len__(self) -> int:
        return len(self.versions)

    @cached_property
    def graphs(self) -> list[GraphFolder]:
        return [GraphFolder(self.process.name, one) for one in dated_folders(self.process.triples)]

    @property
    def newest(self) -> Version:
        if not self.versions:
            name = self.process.name
            raise SiipipeError(f"{name} has no version yet. Run `siipipe run {name}`.")
        return self.versions[-1]

    @property
    def newest_name(self) -> str | None:
        return self.newest.name if self else None

    @property
    def change_files(self) -> list[Path]:
        return [version.changes for version in self.versions]

    @property
    def state_files(self) -> Sequence[Path]:
        """Enough to tell each record's last state, but not its past."""
        return fewest_files(self.change_files, self.process.merged_changes)

    @property
    def is_mapped(self) -> bool:
        """Whether the newest version, if there is one, has its triples."""
        return not self or (self.process.triples / self.newest.name).exists()

    def unbroken(self) -> History:
        """Each version holds only its changes, so reading records needs all of them."""
        names = [None, *(version.name for version in self.versions)]
        for expected, version in zip(names, self.versions, strict=False):
            if version.manifest.previous != expected:
                raise missing_version(self.process, version.manifest.previous or version.name)
        return self

    def check_not_stranded(self) -> None:
        """A graph that is live needs its folders."""
        process = self.process
        if process.current.exists() and not (self or self.graphs or process.file.exists()):
            raise SiipipeError(
                f"Its graph is live, but {process.downloads} is gone. If the process has been"
                " renamed, run it under its new name. Otherwise restore the folders, or run"
                f" `siipipe remove {process.name}`."
            )

    def first(self, count: int) -> History:
        return History(self.process, self.versions[:count])

    def until(self, moment: str | None) -> History:
        """Up to a version's name, its number from 1, or an ISO date or time; or else up to now."""
        newest, names = self.unbroken().newest, [version.name for version in self.versions]
        if moment is None or moment in names:
            return self.first(names.index(moment or newest.name) + 1)
        if moment.isdecimal() and 0 < int(moment) <= len(self):
            return self.first(int(moment))
        time = _parse_time(moment, self.process)
        if earlier := self.first(sum(version_time(name) <= time for name in names)):
            return earlier
        raise SiipipeError(
            f"{self.process.name} had no version at {moment}. Its first is {names[0]}."
        )

    def with_held_back(self) -> History:
        """As it would be with the download that the guard holds back."""
        held = Version(self.process.held_back)
        if not held.manifest_file.exists():
            raise SiipipeError(f"The guard holds nothing for {self.process.name}.")
        before = [one for one in self.versions if one.name <= (held.manifest.previous or "")]
        return History(self.process, [*before, held])

    def records(self, con: Connection) -> stored.StoredRecords:
        if not self:
            return stored.stored_records(con, [], [])
        manifest = self.newest.manifest
        records = stored.stored_records(con, self.state_files, manifest.labels)
        return records._replace(usable=manifest.outline.usable)

    def live_sql(self) -> str:
        return stored.live_sql(self.state_files)

    def diff_sql(self, before: History) -> str:
        return diff_sql(before.change_files, self.change_files)

    def next_name(self, time: datetime | None = None) -> str:
        """The time, or just after the newest version if the clock has gone back."""
        taken = [one.name for one in self.versions[-1:]] + [one.name for one in self.graphs[-1:]]
        after = [version_time(name) + timedelta(milliseconds=1) for name in taken]
        return version_name(max([time or datetime.now(UTC), *after]))

    def commit(self, draft: Version) -> History:
        """Make a finished folder the newest version, in one rename."""
        _ = self.process.workspace.id  # stamps the workspace's format before its first version
        target = self.process.downloads / draft.name
        essentials = [draft.download, draft.changes, draft.recipe_file, draft.manifest_file]
        files.publish_folder(draft.folder, target, essentials)
        return History(self.process, [*self.versions, Version(target)])

    @property
    def rollback(self) -> Rollback | None:
        """The one that is in force."""
        rollback = self.newest.manifest.rollback if self else None
        is_lifted = rollback and files.read_disposable(self._lifted_file, str) == self.newest.name
        return None if is_lifted else rollback

    def lift_rollback(self) -> None:
        """For when the source itself has gone back, so that no new version ends the rollback."""
        if self.rollback:
            files.write_json(self._lifted_file, self.newest.name)

    @property
    def _lifted_file(self) -> Path:
        return self.process.state / "rollback-lifted.json"


def missing_version(process: Process, version: str) -> SiipipeError:
    return SiipipeError(
        f"The dated folder {process.downloads / version} is missing. Restore it from a backup. To"
        f" start again without the history, move {process.downloads} and {process.triples} away."
    )


def _parse_time(moment: str, process: Process) -> datetime:
    """A month or a day includes all of it."""
    try:
        if month := re.fullmatch(r"(\d{4})-(\d\d)", moment):
            moment += f"-{monthrange(int(month[1]), int(month[2]))[1]}"
        time = datetime.fromisoformat(moment)
    except ValueError:
        raise SiipipeError(
            f"`{moment}` is not a version or a time. Give a name or number from `siipipe history"
            f" {process.name}`, or a time such as 2027-01-03 or 2027-01-03T13:55Z."
        ) from None
    if len(moment) <= len("2027-01-03"):
        time += timedelta(days=1, microseconds=-1)
    return time if time.tzinfo else time.replace(tzinfo=UTC)
