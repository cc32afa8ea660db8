"""The settings of any work with a model, and of work that shows it frames."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field, ValidationError, model_validator

from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.folder.settings import ModelSpec, StrictModel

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


class FrameSettings(JobSettings):
    """The settings of a job that shows its model frames: a fixed number, or so many a second."""

    frames: int | None = Field(default=None, ge=1)
    fps: float | None = Field(default=None, gt=0)
    max_pixels: int = Field(default=DEFAULT_MAX_PIXELS, ge=1024)
    max_tokens: int = Field(default=512, ge=1)

    @model_validator(mode="after")
    def _check_frames_or_fps(self) -> Self:
        if self.frames and self.fps:
            raise ValueError("give --frames or --fps, not both")
        return self
