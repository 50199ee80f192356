"""One answer, as Python, a command, a live figure, a meeting and a page lay it out."""

import json
from functools import partial

import pytest

import howsure
from howsure import Answer, Step, sizing
from howsure._base.arguments import chance
from howsure._base.result import Lesson
from howsure.cli import main
from howsure.cli.common import in_flags

ANSWER = Answer(
    "No answer.",
    "It is rarely wrong.",
    notes=("One file was empty.",),
    steps=(
        Step("To go on", "false_alarm", 0.1),
        Step("Or", "no_such_flag", verb="raise"),
        Step("To search", command="howsure bisect --token SECRET"),
    ),
    verbatim="It printed SECRET",
)


def live():
    def answer(false_alarm):
        chance("false_alarm", false_alarm)
        return Lesson(ANSWER, dict, sizing.recommend(20, 1).plot)

    return howsure.live(answer, false_alarm=howsure.control([0.01, 0.1], "Doubt", start=0.05))


def test_each_surface_names_an_argument_in_its_own_way(monkeypatch):
    assert "give false_alarm=0.1. Or, raise no_such_flag." in ANSWER.text()
    for_a_command = ANSWER.text(partial(in_flags, main.commands["scan"]))
    assert "give --false-alarm 0.1.\n" in for_a_command
    assert "“Doubt” the value 10%. Or, raise no_such_flag." in str(live())
    monkeypatch.setenv("SERVER_SOFTWARE", "voila/0.5")
    assert str(live()).endswith("“Doubt” the value 10%.")


def test_a_slider_explains_a_bad_value_in_its_own_words():
    figure = live()
    figure._controls["false_alarm"].box.value = "100%"
    assert str(figure) == "Doubt is 100%; give a number above 0% and below 100%."


@pytest.mark.parametrize("name", ["page.html", "page.md"])
def test_a_page_has_the_private_parts_only_if_asked(name, tmp_path):
    page = howsure.report(tmp_path / name, live()).read_text()
    assert all(text in page for text in (ANSWER.decision, ANSWER.risk, *ANSWER.notes))
    assert "SECRET" not in page
    assert howsure.report(tmp_path / name, live(), verbatim=True).read_text().count("SECRET") == 2


def test_an_answer_survives_json():
    assert Answer.from_dict(json.loads(json.dumps(ANSWER.to_dict()))) == ANSWER
