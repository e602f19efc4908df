"""The docs say what the product does."""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
import typer.main

from siipipe.cli.main import app
from siipipe.workspace.layout import open_workspace
from siipipe.workspace.process_file import ProcessFile, parse_process_file
from tests.city import BIN, REPOSITORY

README = (REPOSITORY / "README.md").read_text("utf-8")
PAGES = {path: path.read_text("utf-8") for path in sorted(REPOSITORY.glob("docs/*.md"))}
COMMANDS = typer.main.get_command(app).commands


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_readmes_story_runs_and_prints_what_it_shows(tmp_path):
    shutil.copytree(REPOSITORY / "data/sample", tmp_path / "data/sample")
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/luigi.cfg").write_text("[core]\nlocal_scheduler = true\n")
    script = f'PATH="{BIN}:$PATH"\n{blocks("sh", README)[0]}'
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, encoding="utf-8")
    assert set(blocks("text", README)[0].splitlines()) <= set(printed.splitlines())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_documented(command):
    assert f"`siipipe {command}" in PAGES[REPOSITORY / "docs/commands.md"]


def test_every_key_of_a_process_is_documented():
    page = PAGES[REPOSITORY / "docs/processes.md"]
    assert not [
        key
        for key in ProcessFile.__struct_encode_fields__
        if not re.search(rf"`\[?{key}\]?`", page)
    ]


def test_every_command_shown_has_the_options_shown():
    # The tutorial's are all run, and some of them take several lines.
    text = "\n".join([README, *(text for path, text in PAGES.items() if path.stem != "tutorial")])
    shown = re.findall(r"(?m)(?:`|^\$ )siipipe (\w[^`\n]*)", text)
    shown += re.findall(r"(?m)^siipipe (.*)", "\n".join(blocks("sh", text)))
    for name, *words in (shlex.split(line, comments=True) for line in shown):
        command = COMMANDS[name]
        command = getattr(command, "commands", {}).get(next(iter(words), None), command)
        options = {spelling for option in command.params for spelling in option.opts}
        assert {word for word in words if word.startswith("--")} <= options, (name, words)


def test_every_process_file_shown_is_valid(city, monkeypatch):
    monkeypatch.chdir(city.root)
    examples = [
        code for page in PAGES.values() for code in blocks("toml", page) if "source =" in code
    ]
    assert len(examples) > 5
    for example in examples:
        assert parse_process_file(example, open_workspace().process("p")).source


def test_every_link_leads_somewhere():
    for path, text in {REPOSITORY / "README.md": README, **PAGES}.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            page = (path.parent / target).resolve() if target else path
            assert page.exists(), (path.name, target)
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in page.read_text("utf-8").lower()


def test_a_wheel_has_every_file_of_the_package_and_the_templates(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    for folder in ("siipipe", "models"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder, ignore=ignored)
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, tmp_path)
    wanted = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("siipipe/**/*.*")}
    wanted |= {
        f"siipipe/models/{name}"
        for name in (
            "serviceX.ttl",
            "km4cityX.ttl",
            "schemaX.ttl",
            "categories.toml",
            "classes.toml",
        )
    }
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert wanted <= set(wheel.namelist())
