"""Short ways to put a person at a desk, and to see where they are."""

from cfgtui.engine.annotation.cursor import Pane
from cfgtui.engine.annotation.queues import QueuePosition
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.review import verdicts
from cfgtui.store.review.assignments import Queue
from tests.support.projects import FIRST, item


def open_session(project, by=FIRST, queue=Queue.ANNOTATE, at=None, **item_filter):
    session = AnnotationSession(project, by, queue, ItemFilter(**item_filter))
    session.start()
    if at:
        session.cursor.go(QueuePosition(item(project, at).video_id, item(project, at).id))
    session.start_timer()
    return session


def current_position(session):
    view = session.cursor.current
    return view.video_view.video.name if view.pane is Pane.CAPTION else view.question.item.key


def change(form, /, **fields):
    return form.with_fields({**form.fields, **fields})


def verdict_on(project, key):
    return verdicts.in_force(project.db, item(project, key).id)[-1]
