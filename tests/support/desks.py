"""Short ways to put a person at a desk, and to see where they are."""

from cfgtui.engine.workflow.cursor import Pane
from cfgtui.engine.workflow.desk import Desk
from cfgtui.engine.workflow.queues import Place
from cfgtui.store import verdicts
from cfgtui.store.assignments import Queue
from cfgtui.store.narrowing import Narrowing
from tests.support.projects import FIRST, item


def sit(project, by=FIRST, queue=Queue.ANNOTATE, at=None, **narrowing):
    desk = Desk(project, by, queue, Narrowing(**narrowing))
    desk.start()
    if at:
        desk.cursor.go(Place(item(project, at).video_id, item(project, at).id))
    desk.keep_time()
    return desk


def where(desk):
    view = desk.cursor.here
    return view.sheet.video.name if view.pane is Pane.CAPTION else view.question.item.key


def change(form, /, **fields):
    return form.typed({**form.fields, **fields})


def verdict_on(project, key):
    return verdicts.standing(project.db, item(project, key).id)[-1]
