"""A person's keys: the default ones, and those that keys.toml gives an action by its id."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path

from textual.binding import Binding
from textual.keys import Keys, format_key

from cfgtui.store.errors import UserError
from cfgtui.tui.default_keys import DEFAULT_KEYS, NEWER_ACTIONS, SECTION_GROUPS

__all__ = ["DEFAULT_KEYS", "bind", "key_label", "keys_of", "keys_path", "load"]

_KEY_NAMES = {key.value for key in Keys} | {"space"}
_DISPLAY_NAMES = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup", "enter": "enter"}

_user_keys: dict[str, tuple[str, ...]] = {}
"""The keys that `load` last read, by id."""


def keys_path() -> Path:
    """Return the path of the person's keys.toml, which need not exist."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(config_home, "cfgtui", "keys.toml")


def load() -> dict[str, str]:
    """Read and check keys.toml, and return it as Textual's keymap.

    From then on, `keys_of` and `key_label` use the person's keys.
    """
    path = keys_path()
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        user_keys = {
            key_id: _parse_keys(key_id, value) for key_id, value in _flatten(settings).items()
        }
        _check_for_conflicts(user_keys)
    except ValueError as error:
        raise UserError(f"{path}: {error}. `cfgtui keys --defaults` lists the ids.") from error
    _user_keys.clear()
    _user_keys.update(user_keys)
    return {key_id: _format_for_textual(keys) for key_id, keys in user_keys.items()}


def keys_of(key_id: str) -> tuple[str, ...]:
    """Return the person's keys for an action, or its default keys."""
    return _user_keys.get(key_id) or DEFAULT_KEYS[key_id].keys


def key_label(key_id: str, *, all_keys: bool = False) -> str:
    """Return an action's first key as the screens display it, or with `all_keys`, all its keys."""
    keys = keys_of(key_id)
    if not all_keys:
        keys = keys[:1]
    return " ".join(_format_for_display(key) for key in keys)


def bind(key_id: str, action: str, footer: str = "", *, priority: bool = False) -> Binding:
    """Bind an id's keys to a Textual action. With `footer`, the key line lists it by that word."""
    default = DEFAULT_KEYS[key_id]
    return Binding(
        _format_for_textual(default.keys),
        action,
        description=footer or default.description,
        show=bool(footer),
        priority=priority,
        id=key_id,
    )


def _format_for_textual(keys: tuple[str, ...]) -> str:
    return ",".join("comma" if key == "," else key for key in keys)


def _format_for_display(key: str) -> str:
    *modifiers, name = [key] if key == "+" else key.split("+")
    return "+".join([*modifiers, _DISPLAY_NAMES.get(name) or format_key(name)])


def _flatten(settings: Mapping[str, object]) -> dict[str, object]:
    """Turn TOML's `{"item": {"approve": value}}` into `{"item.approve": value}`."""
    values: dict[str, object] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            values |= {f"{name}.{action}": keys for action, keys in value.items()}
        else:
            values[name] = value
    return values


def _parse_keys(key_id: str, value: object) -> tuple[str, ...]:
    """Return the keys in a setting, which is one key or a list. Raise ValueError for a mistake."""
    if key_id not in DEFAULT_KEYS:
        raise ValueError(f"there is no key with the id {key_id!r}")
    active_in_forms = key_id.startswith("form.") or key_id == "app.palette"
    entries = value if isinstance(value, list) and value else [value]
    keys = []
    for entry in entries:
        key = "space" if entry == " " else entry
        if not isinstance(key, str) or not (len(key) == 1 or key in _KEY_NAMES):
            raise ValueError(f'{key_id}: {key!r} is not a key, such as "y", "f2" or "ctrl+y"')
        if active_in_forms and (len(key) == 1 or key == "space"):
            raise ValueError(f"{key_id}: {key!r} could then not be typed into a form")
        keys.append(key)
    return tuple(keys)


def _check_for_conflicts(user_keys: Mapping[str, tuple[str, ...]]) -> None:
    """Raise ValueError if two actions on one screen would have the same key."""
    for sections in SECTION_GROUPS:
        id_by_key: dict[str, str] = {}
        for key_id, default in DEFAULT_KEYS.items():
            if key_id.partition(".")[0] not in sections:
                continue
            default_keys = () if key_id in NEWER_ACTIONS else default.keys
            for key in user_keys.get(key_id, default_keys):
                if key in id_by_key and id_by_key[key] != key_id:
                    raise ValueError(f"{key!r} is the key of both {id_by_key[key]} and {key_id}")
                id_by_key[key] = key_id
