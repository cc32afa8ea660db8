"""Script an agent's turns."""

import json

from cfgtui.store.evaluation import traces
from tests.support.projects import result
from tests.support.server import grades

LOCATED = json.dumps({"found": True, "start": 0.4, "end": 1.2})


def call(tool, **arguments):
    return json.dumps({"context": "A jug.", "call": {"tool": tool, "arguments": arguments}})


def turn_of(request):
    return request.text.count("You called ")


def script(plan):
    """`plan` gives an agent's request its calls, turn by turn."""

    def reply(request):
        if request.is_judging:
            return grades(correctness=0 if "<candidate>Wrong" in request.text else 9)
        if "When does this happen" in request.text:
            return LOCATED
        return plan(request)[turn_of(request)] if "You can call" in request.text else "I see it."

    return reply


def trace(project, name, key):
    return traces.of_answer(project.db, result(project, name, key).answer_id)
