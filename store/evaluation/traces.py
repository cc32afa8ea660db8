"""Traces: the steps by which an agent came to an answer."""

from pydantic import BaseModel, ConfigDict, JsonValue, TypeAdapter

from cfgtui.store.database.connection import Database


class TraceStep(BaseModel):
    """One turn, or one primitive operation inside a composite tool's call."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    tool: str
    thought: str = ""
    reasoning: str = ""
    """What a thinking model wrote before its reply, in this turn or inside this primitive."""
    arguments: dict[str, JsonValue] = {}
    result: str = ""
    failed: bool = False
    tokens: float | None = None
    seconds: float | None = None
    looked_at: tuple[float, ...] = ()
    """The times of the frames that it saw, in seconds of the whole video."""
    inner: "tuple[TraceStep, ...]" = ()


TRACE_ADAPTER = TypeAdapter(tuple[TraceStep, ...])


def save(db: Database, answer_id: int, steps: tuple[TraceStep, ...]) -> None:
    """Store the steps that led to an answer."""
    db.insert("traces", answer_id=answer_id, steps=to_json(steps))


def to_json(steps: tuple[TraceStep, ...]) -> str:
    """Return steps as the JSON in which they are stored."""
    return TRACE_ADAPTER.dump_json(steps, exclude_defaults=True).decode()


def of_answer(db: Database, answer_id: int) -> tuple[TraceStep, ...]:
    """Return the steps that led to an answer. Only an agent's answer has any."""
    text = db.value("SELECT steps FROM traces WHERE answer_id = ?", answer_id)
    return TRACE_ADAPTER.validate_json(text or "[]")
