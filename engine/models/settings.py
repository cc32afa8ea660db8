"""The settings of any work with a model, and of work that shows it frames."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.folder.settings import ModelSpec, StrictModel, omitted_at

DEFAULT_FPS = 4.0
DEFAULT_MAX_PIXELS = 448 * 448


class JobSettings(StrictModel):
    """The settings that every job has. They are stored with the job as JSON."""

    model: ModelSpec

    @classmethod
    def from_options(cls, fields: Mapping[str, object]) -> Self:
        """Validate a person's options, in which None stands for the default."""
        options = {name: value for name, value in fields.items() if value is not None}
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise UserError(f"Bad settings: {describe_validation_error(error)}.") from error

    @classmethod
    def _protocol_defaults(cls, model: ModelSpec, protocol: object) -> dict[str, object]:
        """The defaults that an evaluation protocol sets for this kind of job."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A field that is not given comes from the model's entry, or else from the protocol."""
        model = fields.get("model")
        if not isinstance(model, ModelSpec):
            return fields  # stored settings, which are complete
        defaults = cls._protocol_defaults(model, fields.get("protocol"))
        if model.max_tokens and "max_tokens" in cls.model_fields:
            defaults["max_tokens"] = model.max_tokens
        return defaults | fields


class FrameSettings(JobSettings):
    """The settings of a job that shows its model frames: a fixed number, or so many a second."""

    frames: int | None = Field(default=None, ge=1)
    fps: float | None = Field(default=None, gt=0)
    max_pixels: int = Field(default=DEFAULT_MAX_PIXELS, ge=1024)
    max_tokens: int | None = Field(default=512, ge=1)
    """With None, only the model's own limit holds."""
    views: tuple[str, ...] = omitted_at(())
    """The views that the model sees, in this order. With none, it sees all that a video has."""

    @model_validator(mode="after")
    def _check_frames_or_fps(self) -> Self:
        if self.frames is not None and self.fps:
            raise ValueError("give --frames or --fps, not both")
        limit = self.model.max_frames
        if self.frames and limit and self.frames > limit:
            raise ValueError(
                f"{self.model.label} takes at most {limit} frames (max_frames in cfgtui.toml). "
                f"Give --frames {limit} or fewer"
            )
        return self
