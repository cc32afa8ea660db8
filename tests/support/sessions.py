"""Shortcuts to open an annotation session, act in it, and see where its cursor is."""

from cfgtui.engine.annotation.cursor import Pane
from cfgtui.engine.annotation.queues import QueuePosition
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.review import verdicts
from cfgtui.store.review.assignments import Queue
from tests.support.projects import FIRST, item


def open_session(project, person=FIRST, queue=Queue.ANNOTATE, key=None, **item_filter):
    """Start a session on the question with this key, or else on the first question that waits."""
    session = AnnotationSession(project, person, queue, ItemFilter(**item_filter))
    session.start()
    view = session.cursor.view
    if not key and view and view.question and queue is Queue.ANNOTATE and view.pane is Pane.CAPTION:
        session.cursor.advance()  # The video has opened on its draft caption.
    if key:
        question = item(project, key)
        session.cursor.go_to(QueuePosition(question.video_id, question.id))
    session.start_timer()
    return session


def current_position(session):
    """Return the selected question's key, or the video's name if its caption is selected."""
    view = session.cursor.current
    return view.video_view.video.name if view.pane is Pane.CAPTION else view.question.item.key


def change(edit, /, **fields):
    """Return an edit with some of its fields typed over."""
    return edit.with_fields({**edit.fields, **fields})


def verdict_on(project, key):
    """Return the latest verdict in force on a question."""
    return verdicts.in_force(project.db, item(project, key).id)[-1]
