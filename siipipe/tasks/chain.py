"""A task for each step of `steps/chain.py`, and the tasks that ask for them."""

import luigi

from siipipe.build.streets.sources import in_stages
from siipipe.tasks.base import ProcessTask, RunTask, StepTask


class Download(StepTask):
    """Fetch the source."""


class Unzip(StepTask):
    """Unpack the download, if it is an archive."""


class ParsedCSV(StepTask):
    """Read, clean, key and link the records. Make a dated folder if anything has changed."""


class HBaseLoaded(StepTask):
    """Append the added, modified and removed records to the record store."""


class Staged(StepTask):
    """Fill the table that the model reads."""


class TriplesTTL(StepTask):
    """Write the model, the Turtle file and the patch."""


class Loaded(StepTask):
    """Bring the triple store to the newest version, and drop the staging table."""


class Linked(StepTask):
    """Bring the links from and to the process up to date."""


class Ingest(ProcessTask, luigi.WrapperTask):
    """Phase A: from the source to the record store."""

    def requires(self) -> luigi.Task:
        return self.clone(HBaseLoaded)


class LoadTriples(ProcessTask, luigi.WrapperTask):
    """The main job: from the source to the triple store."""

    def requires(self) -> luigi.Task:
        return self.clone(Linked)

    def output(self) -> luigi.LocalTarget:
        """The live graph's Turtle file."""
        return luigi.LocalTarget(self.this_run.process.current)


class LoadAll(RunTask, luigi.WrapperTask):
    """Every process. One that fails does not stop the others."""

    def requires(self) -> list[luigi.Task]:
        processes = list(map(self.workspace.process, self.workspace.process_names()))
        tasks = []
        for number, stage in enumerate(reversed(in_stages(processes))):
            for process in stage:
                tasks.append(self.clone(LoadTriples, process=process.name))
                tasks[-1].priority = number  # a street register goes before those that use it
        return tasks
