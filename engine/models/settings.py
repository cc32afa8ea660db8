"""The settings of any work with a model, and of work that shows it frames."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field, ValidationError, model_validator

from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.folder.settings import ModelSpec, StrictModel

DEFAULT_FPS = 4.0

DEFAULT_MAX_PIXELS = 448 * 448


class JobSettings(StrictModel):
    model: ModelSpec

    @classmethod
    def from_options(cls, fields: Mapping[str, object]) -> Self:
        """From a person's options, in which None is the default."""
        try:
            return cls.model_validate({k: v for k, v in fields.items() if v is not None})
        except ValidationError as error:
            raise UserError(f"Bad settings: {describe_validation_error(error)}.") from error


class FrameSettings(JobSettings):
    """For a model that is shown frames."""

    frames: int | None = Field(default=None, ge=1)
    fps: float | None = Field(default=None, gt=0)
    max_pixels: int = Field(default=DEFAULT_MAX_PIXELS, ge=1024)
    max_tokens: int = Field(default=512, ge=1)

    @model_validator(mode="after")
    def _samples_one_way(self) -> Self:
        if self.frames and self.fps:
            raise ValueError("give --frames or --fps, not both")
        return self
