"""Stream the placemarks of one KML file, in constant memory."""

import codecs
import re
from collections.abc import Generator, Iterator
from itertools import islice
from pathlib import Path

from lxml import etree

from siipipe.errors import SiipipeError
from siipipe.readers.archive import head, marked_encoding
from siipipe.readers.contract import ReadOptions
from siipipe.readers.kml.placemark import PlacemarkTexts, TooDeepError, name_of
from siipipe.readers.kml.repeated_markup import Placemark, PlacemarkLayouts, read_repeats

BLOCK_CHARS = 2**18
# Elements that are dropped from the tree once they end, beside the placemarks.
_WATCHED = (
    *("Folder", "Document", "NetworkLink", "Schema", "Style", "StyleMap", "CascadingStyle"),
    *("GroundOverlay", "ScreenOverlay", "PhotoOverlay", "Tour"),
)
_DECLARED_ENCODING = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["']([^"']+)""")
_PREFIX = re.compile(r"<([\w.-]+:|)(?:Placemark|Document|Folder)[\s>]")
# Google Earth once named each placemark's element after its schema.
_OLD_SCHEMA = re.compile(r"""Schema\s(?=[^<>]*parent=["']Placemark)[^<>]*name=["']([^"']+)""")
_CONTROL_TO_SPACE = bytes(b if b >= 32 or b in b"\t\n\r" else 32 for b in range(256))


class Document:
    """Its `title`, `links` and `warnings` are complete once the placemarks have been read."""

    def __init__(
        self, path: Path, options: ReadOptions, reuse_layouts: bool = True, check_bytes: bool = True
    ) -> None:
        self.path = path
        self.title: str | None = None
        self.links: list[str] = []
        self.warnings: list[str] = []
        self.folder = ""  # of the placemark just given
        self._options = options
        self._reuse_layouts = reuse_layouts and not (check_bytes and _has_control_bytes(path))
        self._layouts = PlacemarkLayouts()
        self._custom_fields: frozenset[str] = frozenset()
        self._parent: etree._Element | None = None
        self._finished: etree._Element | None = None
        self._ending = ""

        start = head(path)
        prefix = match[1] if (match := _PREFIX.search(start)) else ""
        self._opening, self._closing = f"<{prefix}Placemark", f"</{prefix}Placemark>"
        self._placemark_tags = {"Placemark", *_OLD_SCHEMA.findall(start)}
        self._encoding = options.encoding or _encoding(path, start)
        names = [*self._placemark_tags, *_WATCHED]
        self._parser = etree.XMLPullParser(
            tag=[tag for name in names for tag in (f"{{*}}{name}", prefix + name)],
            encoding="utf-8",
            resolve_entities="internal",
            no_network=True,
            huge_tree=True,  # one coastline can pass the usual 10 MB
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )

    def placemarks(self) -> Iterator[Placemark]:
        try:
            yield from self._scan()
            self._close()
        except TooDeepError:
            raise self._too_deep() from None
        except etree.XMLSyntaxError as error:
            if "Excessive depth" in error.msg:
                raise self._too_deep() from error
            if self._layouts.latest:
                # The parser was not shown every line, so its line number is too low.
                for _ in Document(self.path, self._options, reuse_layouts=False).placemarks():
                    pass
            raise SiipipeError(
                f"{self.path.name} is not well-formed XML: {error.msg}. "
                "Tell its publisher, or correct a copy and make that the source."
            ) from error

    def _too_deep(self) -> SiipipeError:
        return SiipipeError(
            f"{self.path.name} nests elements more than {self._options.limits.max_nesting} deep. "
            "If that is right, raise `max_nesting` in luigi.cfg."
        )

    def _cut_short(self) -> SiipipeError:
        return SiipipeError(
            f"{self.path.name} is cut short: it ends before its XML does. "
            "Download it again; if that does not help, tell its publisher."
        )

    def _scan(self) -> Iterator[Placemark]:
        """Give each placemark to a known layout, or else to the parser."""
        layouts, closing = self._layouts, self._closing
        # Only right after a placemark is it certain that we are in no comment or CDATA.
        after_placemark = False
        for text in self._blocks():
            at = 0
            while at < len(text):
                if after_placemark and layouts.latest:
                    at = yield from read_repeats(text, at, *layouts.latest)
                    if at == len(text):
                        break
                end = found + len(closing) if (found := text.find(closing, at)) >= 0 else len(text)
                source, at = text[at:end], end
                if after_placemark and (placemark := layouts.read(source)):
                    yield placemark
                else:
                    is_whole = yield from self._parse(source, may_learn=after_placemark)
                    after_placemark = is_whole and self._reuse_layouts

    def _parse(self, source: str, may_learn: bool) -> Generator[Placemark, None, bool]:
        """Give the placemarks that end in `source`, and say whether one ends at its very end."""
        for placemark in self._feed(source[:-1]):
            may_learn = False
            yield placemark
        last = list(self._feed(source[-1]))
        yield from last
        is_whole = bool(last) and source.endswith(self._closing)
        if may_learn and is_whole and source.lstrip().startswith(self._opening):
            self._layouts.learn_from(source, self._read)
        return is_whole

    def _blocks(self) -> Iterator[str]:
        """The file's text, cut where possible after a placemark."""
        try:
            with self.path.open(encoding=self._encoding) as file:
                rest = file.read(BLOCK_CHARS).lstrip("\ufeff \t\n")
                while block := file.read(BLOCK_CHARS):
                    found = rest.rfind(self._closing)
                    cut = found + len(self._closing) if found >= 0 else len(rest)
                    yield rest[:cut]
                    rest = rest[cut:] + block
                self._ending = rest[-200:]
                yield rest
        except UnicodeError as error:
            if str(error).endswith(("unexpected end of data", "truncated data")):
                raise self._cut_short() from error
            raise SiipipeError(
                f"{self.path.name} is not {self._encoding} text throughout. Give its real encoding "
                'in the process file, such as `encoding = "cp1252"`, or with --encoding.'
            ) from error
        except LookupError as error:
            raise SiipipeError(
                f"{self.path.name}: the encoding `{self._encoding}` is not known. "
                "Give the right one with the `encoding` key."
            ) from error

    def _feed(self, text: str) -> Iterator[Placemark]:
        self._parser.feed(text.encode())
        for _, element in self._parser.read_events():
            name = name_of(element)
            if name in self._placemark_tags:
                self._enter(element.getparent())
                yield self._read(element)
            elif self._placemark_tags.isdisjoint(map(name_of, element.iterancestors())):
                self._note(element, name)
            else:
                continue
            # Not the element itself: the parser may still add text after it.
            if self._finished is not None and (parent := self._finished.getparent()) is not None:
                self._finished.clear()
                parent.remove(self._finished)
            self._finished = element

    def _read(self, element: etree._Element) -> Placemark:
        max_depth = self._options.limits.max_nesting
        return PlacemarkTexts(element, max_depth, self._custom_fields).result()

    def _enter(self, parent: etree._Element | None) -> None:
        if parent is None or parent is self._parent:
            return
        containers = [parent, *parent.iterancestors()][::-1]
        if len(containers) > self._options.limits.max_nesting:
            raise TooDeepError
        named = [(name_of(each), _title(each)) for each in containers]
        self.folder = "/".join(title for kind, title in named if kind == "Folder" and title)
        self.title = self.title or next((title for _, title in named if title), None)
        self._parent = parent

    def _note(self, element: etree._Element, name: str) -> None:
        if name == "NetworkLink":
            links = (child for child in element if name_of(child) in ("Link", "Url"))
            addresses = (each.text for link in links for each in link if name_of(each) == "href")
            self.links += filter(None, ((each or "").strip() for each in addresses))
        elif name == "Schema" and element.get("name") in self._placemark_tags:
            self._custom_fields |= {field.get("name", "") for field in element}
        elif name == "Document":
            self.title = self.title or _title(element)

    def _close(self) -> None:
        try:
            self._parser.close()
        except etree.XMLSyntaxError as error:
            faults = self._parser.feed_error_log.filter_from_errors()
            if faults and all(each.domain == etree.ErrorDomains.NAMESPACE for each in faults):
                self.warnings.append(f"{self.path.name}: {faults[0].message}; it was read anyway.")
            elif re.search(r"</(?:[\w.-]+:)?kml>\s*\Z", self._ending):
                raise
            else:
                raise self._cut_short() from error


def _title(container: etree._Element) -> str | None:
    """Its name, which KML puts among the first children."""
    names = (child.text for child in islice(container, 100) if name_of(child) == "name")
    return (next(names, None) or "").strip() or None


def _encoding(path: Path, start: str) -> str:
    with path.open("rb") as file:
        if marked := marked_encoding(file.read(len(codecs.BOM_UTF8))):
            return marked
    declared = match[1].lower() if (match := _DECLARED_ENCODING.match(start)) else "utf-8"
    # As in browsers: Latin-1 means its Windows superset, and UTF-16 legible as ASCII is UTF-8.
    return {"iso-8859-1": "cp1252", "utf-16": "utf-8"}.get(declared, declared)


def _has_control_bytes(path: Path) -> bool:
    """XML forbids them, and only the parser would notice."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**16), b"")
        return any(block.translate(_CONTROL_TO_SPACE) != block for block in blocks)
