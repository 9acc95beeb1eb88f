"""Preferences for the planner's free choices: which door, two things at once, tidying up."""

from collections.abc import Mapping, Sequence

Question = tuple[str, str, tuple[str, ...]]  # a topic, a detail and the options


class Preferences:
    """The preferred answer to each question that the planner asks.

    A question is a topic and a detail, such as "undo opened" and "fridge". An answer for the
    detail overrides one for the whole topic; with neither, the first option stands.
    """

    def __init__(self, answers: Mapping[str, str] | None = None) -> None:
        self.answers = dict(answers or {})
        self.asked: dict[str, dict[str, None]] | None = None  # kept only while learning
        self.choices: dict[Question, str] = {}  # likewise

    def choose(self, topic: str, detail: str, options: Sequence[str]) -> str:
        """Returns the preferred one of `options`."""
        answer = self.answer(topic, detail, options)
        if self.asked is not None and len(options) > 1:
            self.choices[topic, detail, tuple(options)] = answer
            for question in (f"{topic}: {detail}", topic):
                self.asked.setdefault(question, {}).update(dict.fromkeys(options))
        return answer

    def answer(self, topic: str, detail: str, options: Sequence[str]) -> str:
        """Returns what `choose` would, without counting the question as asked."""
        for question in (f"{topic}: {detail}", topic):
            if self.answers.get(question) in options:
                return self.answers[question]
        return options[0]
