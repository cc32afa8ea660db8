"""A question as a model is asked it, and the reply that is right."""

from cfgtui.engine.prompts import Template
from cfgtui.store.dataset.content import OPTION_LETTERS, Question


def correct_reply(question: Question) -> str:
    """What the answering prompt asks for."""
    return question.answer if question.position is None else OPTION_LETTERS[question.position]


def render_question(template: Template, question: Question) -> str:
    options = list(zip(OPTION_LETTERS, question.options, strict=False))
    return template.render(question=question.text, options=options)
