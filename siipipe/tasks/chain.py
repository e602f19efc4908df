"""The seven steps of a process, in order, and the tasks that ask for them."""

import luigi

from siipipe.steps import download, load, parse, stage, triples
from siipipe.tasks import luigi_setup
from siipipe.tasks.base import ProcessTask, RunTask, StepTask

luigi_setup.configure()


class Download(StepTask):
    """Fetch the source."""

    def run(self) -> None:
        self.perform(download.download)


class Unzip(StepTask):
    """Unpack the download, if it is an archive."""

    after = Download

    def run(self) -> None:
        self.perform(download.unzip)


class ParsedCSV(StepTask):
    """Read, clean, key and link the records. Make a dated folder if anything has changed."""

    after = Unzip

    def run(self) -> None:
        self.perform(parse.parse)


class HBaseLoaded(StepTask):
    """Append the added, modified and removed records to the record store."""

    after = ParsedCSV

    def run(self) -> None:
        self.perform(stage.store_records)


class Staged(StepTask):
    """Fill the table that the model reads."""

    after = HBaseLoaded

    def run(self) -> None:
        self.perform(stage.stage)


class TriplesTTL(StepTask):
    """Write the model, the Turtle file and the patch."""

    after = Staged

    def run(self) -> None:
        self.perform(triples.make_triples)


class Loaded(StepTask):
    """Bring the triple store to the newest version, and drop the staging table."""

    after = TriplesTTL

    def run(self) -> None:
        self.perform(load.load)


class Ingest(ProcessTask, luigi.WrapperTask):
    """Phase A: from the source to the record store."""

    def requires(self) -> luigi.Task:
        return self.clone(HBaseLoaded)


class LoadTriples(ProcessTask, luigi.WrapperTask):
    """The main job: from the source to the triple store."""

    def requires(self) -> luigi.Task:
        return self.clone(Loaded)


class LoadAll(RunTask, luigi.WrapperTask):
    """Every process. One that fails does not stop the others."""

    def requires(self) -> list[luigi.Task]:
        return [self.clone(LoadTriples, process=name) for name in self.workspace.process_names()]
