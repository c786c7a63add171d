"""The HTML page, as a file and in a browser."""

import json
import re
import shutil
from pathlib import Path

import pytest

TITLE = "</script><b>Felis</b> & co"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def files(write):
    pairs = [("cat", "dog")] * 3 + [
        ("cat", "cat"),
        ("dog", "dog"),
        ("<u>oak", "<u>oak"),
        ("<u>oak", "cat"),
    ]
    truth, run = ("".join(f"<i>d{i}\t{x}\n" for i, x in enumerate(side)) for side in zip(*pairs))
    return [
        *("-g", write("g", truth), "-p", write("p", run), "--format", "html", "-o", "page.html"),
        *("-H", write("h", "animal\tcat\nanimal\tdog\nplant\t<u>oak\n")),
        *("--titles", write("t", f"cat\t{TITLE}\ndog\tCanis lupus\n")),
    ]


@pytest.fixture
def visit():
    """Opens page.html, and sees to it that the page asks for nothing and reports no error."""
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    problems = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)

        def visit(**options):
            page = browser.new_context(offline=True, **options).new_page()
            own = Path("page.html").resolve().as_uri(), "data:"
            page.on("request", lambda x: x.url.startswith(own) or problems.append(x.url))
            page.on("console", lambda message: problems.append(message.text))
            page.on("pageerror", problems.append)
            page.goto(own[0])
            return page

        yield visit
    assert problems == []


def test_search_choose_and_sort(files, command, visit):
    assert command.run(*files).code == 0
    page = visit()
    page.fill("#search", "felis")
    page.click("#matches a")
    chosen = page.locator("#chosen")
    assert chosen.locator("h2").inner_text() == f"cat {TITLE}"
    assert chosen.locator("strong").all_inner_texts() == ["0.500", "0.250", "0.333", "4", "2"]
    assert f"cat {TITLE} → dog Canis lupus" in chosen.inner_text()
    assert "<i>d0" in chosen.inner_text()
    assert page.locator("b, u").count() == 0
    page.fill("#search", "DOG")
    page.press("#search", "Enter")
    assert chosen.locator("h2").inner_text() == "dog Canis lupus"

    table = page.locator("details:has(> summary:text('Per class')) table")
    for order in (["<u>oak", "dog", "cat"], ["cat", "dog", "<u>oak"]):
        table.get_by_text("f1", exact=True).click()
        assert table.locator("td:first-child").all_inner_texts() == [order[0], "dog", order[2]]
    table.get_by_text("<u>oak").click()
    assert chosen.locator("h2").inner_text() == "<u>oak"


@pytest.mark.parametrize("size", [(1280, 720), (375, 667)])
def test_first_screen_without_scripts(files, command, visit, size):
    assert command.run(*files).code == 0
    page = visit(java_script_enabled=False, viewport=dict(zip(("width", "height"), size)))
    findings = page.locator(".findings li")
    assert findings.count() == 3 and TITLE in findings.first.inner_text()
    box = findings.last.bounding_box()
    assert box["y"] + box["height"] < size[1]
    assert page.locator(".scores small").count() == 3
    assert page.locator(".tree").get_by_text(TITLE).is_visible()
    assert not page.locator("#search").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_comparison_page(files, command, visit):
    assert command.run("compare", *files, "-p", "g").code == 0
    page = visit()
    gained = page.locator("details:has(> summary:text('gained most')) tbody tr").first
    assert gained.locator("td").all_inner_texts() == ["cat", TITLE, "4", "0.3333", "1.0000", "4"]


def test_the_file_refers_to_nothing_and_keeps_text_as_text(files, command):
    assert command.run(*files).code == 0
    page = Path("page.html").read_text("utf-8")
    assert not re.search("<b>|<u>|<i>d|https?:", page)
    assert all(link.startswith("data:") for link in re.findall('(?:src|href)="([^"]*)', page))
    assert page.count("<details") == page.count("</details>")
    assert page.count("<script") == page.count("</script>") == 2


def test_a_large_hierarchy_makes_a_small_page(write, command):
    size = 27_900
    edges = "".join(f"D{node // 4:06}\tD{node:06}\n" for node in range(1, size))
    true, pred = ("".join(f"{i}\tD{(i + x) % size:06}\n" for i in range(size)) for x in (0, 1))
    titles = "".join(
        f"D{node:06}\tA title of a usual length, number {node}\n" for node in range(size)
    )
    flags = ["-g", write("g", true), "-p", write("p", pred), "-H", write("h", edges)]
    page = command.run(*flags, "--titles", write("t", titles), "--format", "html").out
    assert (
        len(json.loads(re.search('id="catalogue">(.*?)</script>', page)[1])["classes"]) == size - 1
    )
    assert len(page.encode()) < 5e6
