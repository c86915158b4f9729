"""Reads a report as a browser's parser would, and holds every page to what all must keep."""

import base64
import io
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np
from PIL import Image

EMPTY = {"meta", "link", "img", "wbr"}
ELEMENTS = EMPTY | {
    *(
        "html",
        "head",
        "title",
        "style",
        "body",
        "footer",
        "h1",
        "h2",
        "h3",
        "p",
        "pre",
        "div",
        "a",
        "b",
        "i",
        "span",
    ),
    *("ul", "li", "figure", "figcaption", "table", "thead", "tr", "th", "td"),
    *("svg", "g", "image", "path", "rect", "circle", "polyline", "text", "lineargradient", "stop"),
}

# It would open an element from text, and an attribute from either kind of quotes.
HOSTILE = "<script>&amp;\"'onload='x"


@dataclass
class Element:
    tag: str
    attributes: dict
    parts: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    def all(self, tag=None):
        children = [part for part in self.parts if isinstance(part, Element)]
        return [one for child in children for one in [child] * (tag in (None, child.tag)) + child.all(tag)]

    def texts(self, tag):
        return [element.text for element in self.all(tag)]

    def rows(self):
        return [row.texts("th") + row.texts("td") for row in self.all("tr")]

    def pixels(self):
        uri = self.attributes.get("src") or self.attributes["href"]
        picture = Image.open(io.BytesIO(base64.b64decode(uri.split(",")[1], validate=True)))
        assert uri.startswith(f"data:image/{picture.format.lower()};base64,")
        return np.array(picture.convert("RGB")).astype(int)


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attributes):
        self.open[-1].parts.append(element := Element(tag, dict(attributes)))
        if tag not in EMPTY:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].parts.append(data)


def read_page(folder, name="report.html"):
    """It must be UTF-8, well nested and without scripts, and load nothing from elsewhere."""
    parser = Parser()
    parser.feed((folder / name).read_text(encoding="utf-8"))
    (page,) = parser.open
    assert "url(" not in page.texts("style")[0]
    for element in page.all():
        assert element.tag in ELEMENTS
        assert not any(key.startswith("on") for key in element.attributes)
        if element.tag == "a":
            assert (folder / element.attributes["href"]).is_file()
        elif "src" in element.attributes or "href" in element.attributes:
            assert element.pixels().size > 0
    return page
