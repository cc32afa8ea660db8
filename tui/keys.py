"""The app's default keys, and a person's own keys from keys.toml.

Each action has a stable id, such as `item.approve`, by which keys.toml gives it other keys.
"""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from textual.binding import Binding
from textual.keys import Keys, format_key

from cfgtui.store.errors import UserError


@dataclass(frozen=True)
class Key:
    """The default keys of an action, and the description that the help shows."""

    keys: tuple[str, ...]
    description: str


def _section(section: str, **actions: tuple[str, str]) -> dict[str, Key]:
    """Turn each `name=("keys separated by spaces", "description")` into a Key under its id."""
    return {
        f"{section}.{name}": Key(tuple(keys.split()), description)
        for name, (keys, description) in actions.items()
    }


DEFAULT_KEYS = {
    **_section(
        "item",
        approve=("a", "approve"),
        edit=("e", "edit"),
        reject=("x", "reject"),
        dispute=("D", "dispute, with a reason"),
        settle=("S", "settle a dispute"),
        gated=("c", "switch the question's gate"),
        new=("n", "add a question"),
        skip=("s", "skip"),
        comment=("C", "comment"),
        history=("h", "show the history"),
        restore=("r", "restore a filtered question"),
        span_start=("i", "start the evidence span here"),
        span_end=("o", "end the evidence span here"),
        span_clear=("I", "clear the evidence span"),
        clip=("B", "set the question's clip range"),
        copy=("y", "copy to the clipboard"),
        narrow=("/", "filter by task, state, tag, person or text"),
        draft=("d", "draft or filter for this video"),
        next_video=("J", "next video"),
        previous_video=("K", "previous video"),
    ),
    **_section("pick", **{f"option_{n}": (str(n), f"choose option {n}") for n in range(1, 10)}),
    **_section("exam", answer=("enter e", "write your answer"), skip=("s", "skip")),
    **_section(
        "work",
        next=("j", "next question"),
        previous=("k", "previous question"),
        pane=("tab", "select the next pane"),
        pane_back=("shift+tab", "select the previous pane"),
        gate=("g", "mark the selected answer's gate"),
        undo=("u", "undo"),
    ),
    **_section(
        "review",
        score=("enter", "override the scores"),
        left=("1", "prefer the left answer"),
        right=("2", "prefer the right answer"),
        tie=("=", "call it a tie"),
        traces=("t", "show the agents' traces"),
        reasoning=("r", "read the reasoning behind the selected answer"),
        diff=("d", "mark the words that differ"),
        blind=("b", "switch blind mode"),
        flag=("!", "flag the question, for its annotators"),
        slice=("/", "choose a slice"),
        cost=("x", "choose the groups' cost"),
        report=("A", "read the whole audit"),
        pair=("p", "choose other runs"),
        sample=("c", "mark the blind sample, to calibrate the judge"),
    ),
    **_section(
        "clips",
        mark_in=("i", "start the clip with this frame"),
        mark_out=("o", "end the clip with this frame"),
        add=("enter", "name the marked frames as a new clip"),
        adjust=("e", "give the selected clip the marked frames"),
        archive=("x", "archive the selected clip"),
        next_recording=("J", "next recording"),
        previous_recording=("K", "previous recording"),
    ),
    **_section("trace", unfold=("enter", "unfold or fold a composite tool")),
    **_section(
        "tools",
        next=("j", "next tool"),
        previous=("k", "previous tool"),
        switch=("enter", "enable or disable the tool"),
    ),
    **_section("sample", mark=("enter", "mark the answer"), skip=("s", "skip")),
    **_section(
        "dashboard",
        annotate=("a", "annotate"),
        verify=("v", "verify"),
        disputes=("D", "settle disputes"),
        review=("r", "review two runs"),
        take=("t", "take the benchmark yourself"),
        draft=("d", "draft or filter"),
        run=("n", "start a run"),
        judge=("j", "judge a run"),
        pair=("p", "choose the audit's runs"),
        report=("A", "read the whole audit"),
        tools=("T", "see the agents' tools"),
        export=("x", "export"),
        clips=("c", "cut clips from recordings"),
        start=("s", "start the engine, with paused and failed jobs"),
        pause=("P", "pause your jobs"),
        cancel=("C", "cancel your jobs"),
        logs=("L", "read the engine's log"),
        stop=("S", "stop the engine"),
    ),
    **_section(
        "video",
        play=("space", "play or pause"),
        next=("right .", "one frame forward"),
        previous=("left ,", "one frame back"),
        next_ten=("shift+right >", "ten frames forward"),
        previous_ten=("shift+left <", "ten frames back"),
        first=("home", "first frame"),
        last=("end", "last frame"),
        go_to=(":", "go to a frame or a time"),
        faster=("]", "faster"),
        slower=("[", "slower"),
        loop=("l", "loop the evidence span"),
        zoom_in=("z", "zoom in"),
        zoom_out=("Z", "zoom out"),
        pan_left=("( ctrl+left", "pan left"),
        pan_right=(") ctrl+right", "pan right"),
        pan_up=("{ ctrl+up", "pan up"),
        pan_down=("} ctrl+down", "pan down"),
        view=("V", "show one view, or all side by side"),
        fill=("f", "fill the screen"),
        filmstrip=("F", "show the frames that a model saw"),
        renderer=("R", "draw with kitty, sixel or blocks"),
        mpv=("m", "open in mpv"),
        browser=("w", "open in a browser"),
    ),
    **_section(
        "form",
        save=("ctrl+s", "save"),
        done=("enter", "save a short form"),
        leave=("escape", "leave, keeping the text"),
        discard=("ctrl+r", "discard the text"),
        editor=("ctrl+e", "edit the field in $EDITOR"),
        next_frame=("pagedown", "one frame forward"),
        previous_frame=("pageup", "one frame back"),
    ),
    **_section("history", restore=("r enter", "restore the selected revision")),
    **_section(
        "app",
        down=("down", "scroll down"),
        up=("up", "scroll up"),
        back=("escape", "go back"),
        help=("?", "help"),
        guidelines=("G", "read the guidelines"),
        palette=("ctrl+p", "command palette"),
        quit=("q", "quit"),
    ),
}
# The sections in each group are active on one screen, and so cannot share a key.
_SECTION_GROUPS = (
    ("item", "pick", "work", "video", "app"),
    ("exam", "pick", "work", "video", "app"),
    ("review", "work", "video", "app"),
    ("trace", "work", "video", "app"),
    ("sample", "work", "video", "app"),
    ("clips", "work", "video", "app"),
    ("tools", "app"),
    ("dashboard", "app"),
    ("history", "work", "app"),
    ("form",),
)
# A keys.toml may be older than these actions, so their default keys give way to its keys.
_NEWER_ACTIONS = {
    "review.reasoning",
    "app.guidelines",
    "video.view",
    "item.clip",
    "dashboard.clips",
    *(key_id for key_id in DEFAULT_KEYS if key_id.startswith("clips.")),
}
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
    for sections in _SECTION_GROUPS:
        id_by_key: dict[str, str] = {}
        for key_id, default in DEFAULT_KEYS.items():
            if key_id.partition(".")[0] not in sections:
                continue
            default_keys = () if key_id in _NEWER_ACTIONS else default.keys
            for key in user_keys.get(key_id, default_keys):
                if key in id_by_key and id_by_key[key] != key_id:
                    raise ValueError(f"{key!r} is the key of both {id_by_key[key]} and {key_id}")
                id_by_key[key] = key_id
