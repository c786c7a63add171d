"""Cases of files for the command. Each has one outcome: a score, a question and then a score, or a
refusal. The files are named g, p and h for the truth, the predictions and the hierarchy."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.helpers.saved_files import BAD_FLAG, offers

_FLAGS = {"g": "-g", "p": "-p", "h": "-H"}


@dataclass
class Case:
    name: str
    scores: dict | None  # None, if the files have no right score
    flags: str | list
    files: dict  # each is text, bytes, or a suffix with a function that saves it
    question: str | None = None  # a part of the message
    answer: str = ""

    def __str__(self):
        return self.name

    def arguments(self, write):
        arguments = self.flags.split() if isinstance(self.flags, str) else list(self.flags)
        for name, content in self.files.items():
            suffix, save = content if isinstance(content, tuple) else ("", None)
            save(Path(name + suffix)) if save else write(name, content)
            if name in _FLAGS:
                arguments += [_FLAGS[name], name + suffix]
        return arguments if "p" in self.files else [*arguments, "-p", "g"]

    def check(self, write, command):
        arguments = self.arguments(write)
        if self.question is not None:
            message = command.refusal(*arguments)
            assert self.question in message, message
            for line in offers(message):  # Every line of flags runs, and settles its question.
                further = command.run(*arguments, *line).err
                assert further != message and not BAD_FLAG.search(further), further
        if self.scores is None:
            return
        report = command.json(*arguments, *shlex.split(self.answer))
        found = report | report["scores"].get("documents", report["scores"])
        assert {name: found.get(name) for name in self.scores} == pytest.approx(self.scores)
        again = command.json(*arguments, *report["read_as"])
        assert (again["scores"], again["layouts"]) == (report["scores"], report["layouts"])


class Cases(list):
    def scored(self, name, scores, flags="", **files):
        self.append(Case(name, scores, flags, files))

    def asked(self, name, scores, flags="", *, question, answer, **files):
        self.append(Case(name, scores, flags, files, question, answer))

    def refused(self, name, cause, flags="", **files):
        self.append(Case(name, None, flags, files, cause))
