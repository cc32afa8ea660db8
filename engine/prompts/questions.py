"""A question as a model is asked it, and the reply that is right."""

from cfgtui.engine.prompts import Template
from cfgtui.store.dataset.content import OPTION_LETTERS, Question


def correct_reply(question: Question) -> str:
    """The reply that the answering prompt asks for: the right letter, or the reference answer."""
    return question.answer if question.position is None else OPTION_LETTERS[question.position]


def render_question(template: Template, question: Question) -> str:
    """The prompt that asks a question, with its options lettered."""
    options = list(zip(OPTION_LETTERS, question.options, strict=False))
    return template.render(question=question.text, options=options)
