"""Tests run with the `dev` extra installed, and users have only what the package requires."""

import re
import sys
from importlib.metadata import packages_distributions, requires

from tests.city import REPOSITORY


def spelling(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def test_the_package_imports_nothing_of_the_dev_extra():
    lines = [line for line in requires("siipipe") if "extra ==" in line]
    for_developers = {spelling(re.match(r"[\w.-]+", line)[0]) for line in lines}
    source = "".join(path.read_text("utf-8") for path in REPOSITORY.glob("siipipe/**/*.py"))
    modules = set(re.findall(r"(?m)^\s*(?:from|import) (\w+)", source)) - sys.stdlib_module_names
    owners = packages_distributions()
    imported = {spelling(name) for module in modules for name in owners.get(module, [])}
    assert "flask" in imported and "pytest" in for_developers
    assert not imported & for_developers
