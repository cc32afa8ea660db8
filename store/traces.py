"""Traces: the steps by which an agent came to an answer."""

from pydantic import BaseModel, ConfigDict, JsonValue, TypeAdapter

from cfgtui.store.database import Database


class Step(BaseModel):
    """One turn, or one primitive operation inside a composite tool's call."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    tool: str
    thought: str = ""
    arguments: dict[str, JsonValue] = {}
    result: str = ""
    failed: bool = False
    tokens: float | None = None
    seconds: float | None = None
    looked_at: tuple[float, ...] = ()
    """The times of the frames that it saw, in seconds of the whole video."""
    inner: "tuple[Step, ...]" = ()


STEPS = TypeAdapter(tuple[Step, ...])


def put(db: Database, answer_id: int, steps: tuple[Step, ...]) -> None:
    db.insert("traces", answer_id=answer_id, steps=as_text(steps))


def as_text(steps: tuple[Step, ...]) -> str:
    return STEPS.dump_json(steps, exclude_defaults=True).decode()


def of(db: Database, answer_id: int) -> tuple[Step, ...]:
    text = db.value("SELECT steps FROM traces WHERE answer_id = ?", answer_id)
    return STEPS.validate_json(text or "[]")
