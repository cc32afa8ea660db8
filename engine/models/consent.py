"""What a person has allowed their engine to run: server commands, and checkpoints' own code.

Every member can write to the project's settings and its database, so neither may decide that.
The consent is kept in the person's own state folder, and stored settings only refer to it.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from pydantic import ValidationError

from cfgtui.engine.models import lineage
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec, StrictModel
from cfgtui.store.hashing import digest

_SERVERS = "servers"
_TRUSTED_MODELS = "trusted-models"


class ServerCommand(StrictModel):
    """A command that a person gave as `--serve`, with what their shell would have run it in."""

    command: str
    model_id: str
    """The only model that it may be started for."""
    project_folder: str
    working_folder: str
    search_path: str
    """The value of PATH."""


def state_folder() -> Path:
    """The folder of this person's private records, which need not exist."""
    state_home = Path(os.environ.get("XDG_STATE_HOME", ""))
    if not state_home.is_absolute():  # the engine may run in another folder
        state_home = Path.home() / ".local" / "state"
    return state_home / "cfgtui"


def save_server_command(command: ServerCommand) -> str:
    """Keep a command, and return the id that stored settings refer to it by.

    The id is random, so it tells nothing of a secret in the command. An equal command keeps its id.
    """
    for server_id, saved in _saved_commands():
        if saved == command:
            return server_id
    server_id = secrets.token_hex(8)
    _write_private(state_folder() / _SERVERS / f"{server_id}.json", command.model_dump_json())
    return server_id


def server_command(spec: ModelSpec) -> ServerCommand:
    """Return the command that starts the model's server. Raise UserError if it is not ours."""
    command = _read_command(state_folder() / _SERVERS / f"{spec.server_id}.json")
    if command is None or command.model_id != spec.id:
        raise UserError(
            f"{spec.label} is run with --serve, and only the person who gave that command has it. "
            "Give --serve COMMAND yourself, or the --base-url of a server that is running."
        )
    return command


def trust_remote_code(spec: ModelSpec) -> None:
    """Record that this person lets the model's own code run."""
    source = _code_source(spec)
    _write_private(_trust_file(source), f"{source}\n")


def require_consent(spec: ModelSpec) -> None:
    """Raise UserError if the model's settings would run anything that this person has not allowed.

    Call this in the person's own process: a Ray node need not have their home folder.
    """
    if spec.server_id:
        server_command(spec)
    if spec.trust_remote_code and not _trust_file(source := _code_source(spec)).is_file():
        raise UserError(
            f"These settings would run the code that comes with {source}, which you have not "
            "allowed. If you trust it, give the command again with --trust-remote-code."
        )


def _code_source(spec: ModelSpec) -> str:
    """The name or folder whose code would run. For an adapter, that is its base model."""
    tuned = lineage.read_lineage(spec.id)
    name = tuned.base if tuned and not tuned.merged else spec.id
    # transformers prefers a folder to the hub's model of the same name, and so must the consent.
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def _trust_file(source: str) -> Path:
    return state_folder() / _TRUSTED_MODELS / digest(source)


def _saved_commands() -> Iterator[tuple[str, ServerCommand | None]]:
    for path in sorted((state_folder() / _SERVERS).glob("*.json")):
        yield path.stem, _read_command(path)


def _read_command(path: Path) -> ServerCommand | None:
    with suppress(OSError, ValidationError):
        return ServerCommand.model_validate_json(path.read_bytes())
    return None


def _write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, and that is never seen half written."""
    try:
        state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, prefix=".partial-", delete=False) as file:
            file.write(text.encode())
        Path(file.name).replace(path)
    except OSError as error:
        raise UserError(
            f"Cannot write to {path.parent}: {error.strerror}. "
            "Set XDG_STATE_HOME to a folder of your own."
        ) from error
