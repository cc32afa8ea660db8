"""Scripts an agent's turns for the test server, and reads back its traces."""

import json

from cfgtui.store.evaluation import traces
from tests.support.projects import result
from tests.support.server import grades

_EVENT_LOCATION = json.dumps({"found": True, "start": 0.4, "end": 1.2})


def call(tool, **arguments):
    """Return the reply with which an agent calls a tool."""
    return json.dumps({"context": "A jug.", "call": {"tool": tool, "arguments": arguments}})


def agent_script(plan):
    """Return a server script that plays an agent, the model inside its tools, and the judge.

    `plan` maps a request to the list of the agent's replies to that question, one for each turn.
    The judge passes every answer that does not begin with "Wrong".
    """

    def reply(request):
        if request.is_judging:
            return grades(correctness=0 if "<candidate>Wrong" in request.text else 9)
        if "When does this happen" in request.text:
            return _EVENT_LOCATION
        if is_agent_turn(request):
            turns_taken = request.text.count("You called ")
            return plan(request)[turns_taken]
        return "I see it."

    return reply


def is_agent_turn(request):
    """Return whether a request asks for an agent's next call, rather than coming from a tool."""
    return "You can call" in request.text


def read_trace(project, run_name, question_key):
    """Return the steps by which a run answered a question."""
    return traces.of_answer(project.db, result(project, run_name, question_key).answer_id)
