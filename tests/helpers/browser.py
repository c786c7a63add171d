"""Drives a saved page in Chromium or Firefox, as a user would."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

_QUIET = "--disable-background-networking", "--disable-component-update", "--no-first-run"


def _found(*names):
    paths = [path for path in map(shutil.which, names) if path]
    if not paths:
        pytest.skip(f"{names[0]} is not installed")
    return paths[0]


def start(name):
    """Both programs are named, so that Selenium does not try to download either."""
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = _found("chromium", "chromium-browser")
        for flag in ("--headless", *_QUIET):
            options.add_argument(flag)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        browser, service = webdriver.Chrome, webdriver.ChromeService(_found("chromedriver"))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = _found("firefox", "firefox-esr")
        options.add_argument("--headless")
        browser, service = webdriver.Firefox, webdriver.FirefoxService(_found("geckodriver"))
    options.enable_bidi = True
    return browser(options=options, service=service)


class Browser:
    """Elements go by CSS selectors. `problems` gathers the script's errors and messages."""

    def __init__(self, driver):
        self.driver, self.problems = driver, []
        driver.script.add_javascript_error_handler(self.problems.append)
        driver.script.add_console_message_handler(self.problems.append)

    def visit(self, path, fragment="", size=(1280, 720)):
        self.driver.get("about:blank")
        self.resize(size)
        self.driver.get(Path(path).resolve().as_uri() + fragment)
        return self

    def resize(self, size):
        viewport = dict(zip(("width", "height"), size))
        window = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=window, viewport=viewport)

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector):
        """What can be read of each visible element, with single spaces."""
        found = "[...document.querySelectorAll(arguments[0])].filter(x => x.checkVisibility())"
        return [" ".join(x.split()) for x in self.value(f"{found}.map(x => x.innerText)", selector)]

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def find(self, selector, start=""):
        """The first element whose text starts so."""
        found = "[...document.querySelectorAll(arguments[0])]"
        test = "x => x.textContent.startsWith(arguments[1])"
        return self.value(f"{found}.find({test})", selector, start)

    def part(self, title):
        """The selector of the table, with its notes, whose title starts so."""
        part = self.find("main > .part", f"\n{title}")
        place = self.value("[...arguments[0].parentNode.children].indexOf(arguments[0])", part)
        return f"main > :nth-child({place + 1})"

    def click(self, selector, start=""):
        """A link changes the address at once, but the page is drawn anew only a moment later."""
        self.driver.execute_script(
            "const note = () => { window.drawnFor = location.hash; };"
            "note(); addEventListener('hashchange', note, { once: true });"
        )
        self.find(selector, start).click()
        self.wait_until(lambda: self.value("window.drawnFor === location.hash"))

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def search(self, text):
        field = self.find("#search")
        field.clear()
        field.send_keys(text)
        return self.texts("#matches li")

    def focused(self):
        return " ".join(self.value("document.activeElement.innerText").split())

    def is_in_view(self, selector):
        box = self.value("document.querySelector(arguments[0]).getBoundingClientRect()", selector)
        return box["top"] >= -1 and box["bottom"] <= self.value("innerHeight") + 1

    def wait_until(self, condition):
        WebDriverWait(self.driver, 10, 0.01).until(lambda _: condition())

    def wait_for_class(self, heading):
        """Until the panel has this heading; for None, until it is closed."""
        expected = [] if heading is None else [heading]
        self.wait_until(lambda: self.texts("#panel h3") == expected)
