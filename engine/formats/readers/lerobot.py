"""Read where each episode's videos are, from the metadata of a LeRobot dataset.

In version 2, meta/episodes.jsonl lists the episodes, and each has a file for each camera. In
version 3, Parquet files under meta/episodes list them, and many share a file, between two times.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from cfgtui.store.errors import UserError, describe_validation_error

INFO_FILE = "meta/info.json"
_CAMERA_PREFIXES = ("observation.images.", "observation.")


class _Feature(BaseModel):
    dtype: str
    info: dict[str, Any] | None = None

    @property
    def is_depth(self) -> bool:
        return any((self.info or {}).get(key) for key in ("is_depth_map", "video.is_depth_map"))


class _Info(BaseModel):
    codebase_version: str
    fps: float = Field(gt=0)
    features: dict[str, _Feature]
    video_path: str | None = None
    chunks_size: int = Field(default=1000, gt=0)
    total_episodes: int | None = None


class _EpisodeRow(BaseModel, extra="allow"):
    episode_index: int = Field(ge=0)
    length: int = Field(ge=1)
    tasks: list[str] = []


@dataclass(frozen=True)
class Camera:
    """Where one camera's frames of an episode are."""

    path: Path
    span: tuple[float, float] | None
    """The timestamps between which they are, or None if the file holds only this episode."""


@dataclass(frozen=True)
class Episode:
    """One episode, with its cameras by name."""

    name: str
    frame_count: int
    task: str
    cameras: Mapping[str, Camera]


def read_episodes(folder: Path) -> tuple[list[Episode], list[str]]:
    """Return a dataset's episodes, and warnings of what is not read."""
    path = folder / INFO_FILE
    if not path.is_file():
        raise UserError(
            f"{folder} has no {INFO_FILE}, so it is no LeRobot dataset of version 2 or 3."
        )
    try:
        info = _Info.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise UserError(f"{path}: {describe_validation_error(error)}.") from error
    version = info.codebase_version.removeprefix("v").partition(".")[0]
    if version not in ("2", "3"):
        raise UserError(f"{folder} has version {info.codebase_version}. Versions 2 and 3 are read.")
    keys, warnings = _camera_keys(folder, info)
    names = _camera_names(keys)
    rows = _read_lines(folder) if version == "2" else _read_tables(folder)
    episodes: dict[int, Episode] = {}
    for row in rows:
        if row.episode_index in episodes:
            raise UserError(f"{folder} lists the episode {row.episode_index} twice.")
        cameras = {names[key]: _camera(folder, info, row, key, version == "3") for key in keys}
        name = f"episode_{row.episode_index:06d}"
        episodes[row.episode_index] = Episode(name, row.length, "; ".join(row.tasks), cameras)
    if not episodes:
        raise UserError(f"{folder} lists no episode under meta/.")
    if info.total_episodes not in (None, len(episodes)):
        warnings.append(
            f"{path} counts {info.total_episodes:,} episodes, and {len(episodes):,} are listed."
        )
    return [episodes[number] for number in sorted(episodes)], warnings


def _camera_keys(folder: Path, info: _Info) -> tuple[list[str], list[str]]:
    keys, warnings = [], []
    for key, feature in info.features.items():
        if feature.dtype == "image":
            warnings.append(
                f"{key} is not read, as its pictures are stored in tables, not as video."
            )
        elif feature.dtype == "video" and feature.is_depth:
            warnings.append(f"{key} is not read, as it holds depths and not pictures.")
        elif feature.dtype == "video":
            keys.append(key)
    if not (keys and info.video_path):
        raise UserError(" ".join([f"{folder} has no camera that is stored as video.", *warnings]))
    return keys, warnings


def _camera_names(keys: Sequence[str]) -> dict[str, str]:
    """Name observation.images.wrist "wrist", unless two cameras would then share a name."""
    names = {}
    for key in keys:
        prefix = next((prefix for prefix in _CAMERA_PREFIXES if key.startswith(prefix)), "")
        names[key] = key.removeprefix(prefix)
    return names if len(set(names.values())) == len(keys) else {key: key for key in keys}


def _read_lines(folder: Path) -> Iterator[_EpisodeRow]:
    path = folder / "meta" / "episodes.jsonl"
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                yield _EpisodeRow.model_validate_json(line)
        except ValidationError as error:
            raise UserError(
                f"{path}, line {number}: {describe_validation_error(error)}."
            ) from error


def _read_tables(folder: Path) -> Iterator[_EpisodeRow]:
    import polars as pl

    for path in sorted((folder / "meta" / "episodes").glob("*/[!.]*.parquet")):
        try:
            table = pl.scan_parquet(path, glob=False).select(pl.exclude("^stats/.*$")).collect()
            yield from map(_EpisodeRow.model_validate, table.iter_rows(named=True))
        except ValidationError as error:
            raise UserError(f"{path}: {describe_validation_error(error)}.") from error
        except pl.exceptions.PolarsError as error:
            raise UserError(
                f"{path} cannot be read. If LeRobot was stopped while recording, the file is "
                f"unfinished. The cause: {error}"
            ) from error


def _camera(folder: Path, info: _Info, row: _EpisodeRow, key: str, is_shared: bool) -> Camera:
    assert info.video_path
    columns = row.model_extra or {}
    span = None
    try:
        if is_shared:
            fields = {
                name: int(columns[f"videos/{key}/{name}"]) for name in ("chunk_index", "file_index")
            }
            start, end = (
                float(columns[f"videos/{key}/{edge}_timestamp"]) for edge in ("from", "to")
            )
            span = (start, end)
        else:
            number = row.episode_index
            fields = {"episode_index": number, "episode_chunk": number // info.chunks_size}
        relative = Path(info.video_path.format(video_key=key, **fields))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(
            f"{folder} does not say where the camera {key} of episode {row.episode_index} is: "
            f"{type(error).__name__} {error}."
        ) from error
    if relative.is_absolute() or ".." in relative.parts:
        raise UserError(f"{folder / INFO_FILE} names a file outside the dataset: {relative}.")
    return Camera(folder / relative, span)
