"""The steps of a run, in order. Luigi's tasks, the commands and the console all go by this list.

Each step holds its process's lock, does whatever is missing, and lets go. Another run may get in
between two steps, so a step first catches up on any earlier one that it depends on.
"""

from siipipe.runs.run import Step
from siipipe.steps.download import download
from siipipe.steps.link import link
from siipipe.steps.load import load
from siipipe.steps.parse import parse
from siipipe.steps.stage import stage, store_records
from siipipe.steps.triples import make_triples
from siipipe.steps.unzip import unzip

_CHAIN = (
    Step("Download", "A", "errorHTTP", "Downloading", download, needs_source=True),
    Step("Unzip", "A", "unzipException", "Unpacking", unzip, needs_source=True),
    Step(
        "ParsedCSV", "A", "errorFileModification", "Reading and comparing", parse, needs_source=True
    ),
    Step("HBaseLoaded", "A", "errorToHBase", "Storing the records", store_records),
    Step("Staged", "B", "errorToMySQL", "Staging", stage),
    Step("TriplesTTL", "B", "errorKarma", "Making triples", make_triples),
    Step("Loaded", "B", "errorLoadTriples", "Loading the graph", load),
    Step("Linked", "B", "errorLinks", "Linking", link, is_last=True),
)
STEPS = {step.name: step for step in _CHAIN}
