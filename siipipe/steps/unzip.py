"""The step Unzip: an archive is unpacked, and counts as unchanged if its files are."""

import hashlib
import shutil

from siipipe import files
from siipipe.runs.run import Receipt, Run
from siipipe.steps.arrival import Arrival, accepted_under
from siipipe.workspace.history import History


def unzip(run: Run, history: History) -> Receipt:
    arrival = Arrival.of(run)
    if arrival.is_unchanged:
        return Receipt("unchanged")
    from siipipe.readers.archive import unpack

    shutil.rmtree(run.members, ignore_errors=True)
    limits = run.process.workspace.settings.limits
    members = unpack(run.draft / arrival.download.file, run.members, limits)
    arrival.members = [str(member.relative_to(run.folder)) for member in members]
    # Portals zip the same files anew for each request.
    named = sorted((name, files.sha256(run.folder / name)) for name in arrival.members)
    contents = repr((arrival.download.published_name, named))
    arrival.members_digest = hashlib.sha256(contents.encode()).hexdigest()
    known = accepted_under(arrival.recipe(run), history)
    arrival.is_unchanged = bool(known and known.members_digest == arrival.members_digest)
    arrival.save(run)
    return Receipt("unchanged" if arrival.is_unchanged else f"files: {len(members)}")
