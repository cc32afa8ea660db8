"""What scripts, notebooks and people's own files rely on. A release may add to it, never remove.

The pins are the data files in tests/released, and its README says how to read them.
"""

import inspect
import json
import shlex
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import pytest
import typer

from cfgtui import engine, sample_data
from cfgtui.tui.commands import cli as app
from tests.released import scripted_model
from tests.released.saved_projects import IN_PROGRESS, query, restore
from tests.support.clips import write_clip
from tests.support.waiting import until

PINS = Path(__file__).with_name("released")
RELEASED_PROMPTS = IN_PROGRESS / "releases" / "v1" / "prompts"

TRAINING_COMMANDS = {"finetune", "merge"}
EXPORT_FORMATS = "cfg-bench csv hf jsonl lmms-eval parquet preferences training xlsx"
FORM_FLAGS = ("--detach", "--dry-run", "--foreground", "--no-engine")
"""These change what a command prints, so the keys of every such form are pinned separately."""

JOB_COMMANDS = (
    "draft captions --video ball_in_box.mp4 --redo --frames 1",
    "draft qa --video push_to_mark.mp4 --per-video 5",
    "filter --video tip_slabs.mp4 --only blind",
    "run later --frames 1 --limit 4",
    "judge later",
    "tools synthesize --questions 1 --seed 2",
)
OWN_TOOL = '''def look_at_the_start(detail: str):
    """Describe one detail of the first second."""
    return reason_over_frames(extract_frames(0, 1, 2), detail, mode="observe")
'''


def read_pins(name):
    return json.loads((PINS / f"{name}.json").read_text())


def commands_by_name(command=None, name="cfgtui"):
    """Return the whole tree of today's commands, under names such as `cfgtui import qa`."""
    command = command or typer.main.get_command(app)
    commands = {name: command}
    for word, subcommand in getattr(command, "commands", {}).items():
        commands |= commands_by_name(subcommand, f"{name} {word}")
    return commands


def parameters_by_name(command):
    """Return a command's options under every spelling, and its arguments by their position."""
    parameters = command.get_params(typer.Context(command, **app.info.context_settings))
    arguments = [parameter for parameter in parameters if parameter.param_type_name == "argument"]
    named = {f"argument {position}": argument for position, argument in enumerate(arguments, 1)}
    for option in parameters:
        if option not in arguments:
            named |= dict.fromkeys([*option.opts, *option.secondary_opts], option)
    return named


def traits_of(parameter):
    """Return whether a parameter takes a value, whether it repeats, and whether it is required."""
    traits = {"flag" if getattr(parameter, "is_flag", False) else "value"}
    if parameter.multiple or parameter.nargs == -1:
        traits.add("repeats")
    if parameter.required:
        traits.add("required")
    return traits


def accepts(command, parameter, choice):
    try:
        parameter.process_value(typer.Context(command), [choice] if parameter.multiple else choice)
    except typer.BadParameter:
        return False
    return True


def command_problems(command, pins):
    """Yield every way in which a call that was valid in a release would now be refused."""
    parameters = parameters_by_name(command)
    for name, pinned in pins.items():
        if name not in parameters:
            yield f"{name} is gone"
            continue
        for trait in set(pinned.split()) - {"required"} - traits_of(parameters[name]):
            if not (trait.startswith("=") and accepts(command, parameters[name], trait[1:])):
                yield f"{name} has lost {trait!r}"
    released_required = [parameters.get(name) for name in pins if "required" in pins[name]]
    for name, parameter in parameters.items():
        if parameter.required and parameter not in released_required:
            yield f"{name} has become required"


def keys_by_path(value, data_paths, path=""):
    """Yield the path and the keys of every object in a value, with `*` for keys that are data."""
    if isinstance(value, dict):
        for key, child in value.items():
            name = "*" if (path or "/") in data_paths else key
            yield path or "/", name
            yield from keys_by_path(child, data_paths, f"{path}/{name}")
    elif isinstance(value, list):
        is_row = len({type(element) for element in value}) > 1
        for position, element in enumerate(value):
            yield from keys_by_path(element, data_paths, f"{path}/[{position if is_row else ''}]")


def missing_keys(values_by_name, pins):
    """Return the pinned keys that none of the values of that name has."""
    missing = []
    for name, pinned in pins.items():
        data_paths = {path for path, keys in pinned.items() if keys == "*"}
        present = {
            pair for value in values_by_name[name] for pair in keys_by_path(value, data_paths)
        }
        for path, keys in pinned.items():
            missing += [
                f"{name}: {path} {key}" for key in keys.split() if (path, key) not in present
            ]
    return missing


def attributes_of(value):
    """Turn records into dictionaries, in which a leading dot tells an attribute from a key."""
    if isinstance(value, Mapping):
        return {key: attributes_of(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [attributes_of(element) for element in value]
    if not type(value).__module__.startswith("cfgtui") or isinstance(value, str):
        return value
    public = {name: getattr(value, name) for name in dir(value) if not name.startswith("_")}
    return {f".{name}": attributes_of(child) for name, child in public.items()}


class JsonOutputs:
    """Runs commands with --json, and keeps what they print under the name of their form."""

    def __init__(self, cli):
        self._cli = cli
        self._commands = commands_by_name()
        self.by_form = defaultdict(list)
        self.commands_run = set()

    def run(self, line, *paths, form=None):
        words = shlex.split(line)
        length = 2 if f"cfgtui {' '.join(words[:2])}" in self._commands else 1
        command = " ".join(words[:length])
        form = form or " ".join([command, *(flag for flag in FORM_FLAGS if flag in words)])
        output = self._cli(*words, *paths, "--json").json
        self.by_form[form].append(output)
        self.commands_run.add(command)
        return output


def released_json_commands():
    pins = read_pins("commands")
    return {name.removeprefix("cfgtui ") for name in pins if "--json" in pins[name]}


def write_rows(name, rows):
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def override_prompts(folder):
    """Give a project the released prompts, changed to name themselves and need every variable."""
    (folder / "prompts").mkdir()
    for name, variables in read_pins("prompts")["variables"].items():
        # Testing the truth of an undefined variable is an error, which fails the job.
        checks = "".join(f"{{% if {variable} %}}{{% endif %}}" for variable in variables.split())
        source = (RELEASED_PROMPTS / name).read_text()
        (folder / "prompts" / name).write_text(f"{checks}[{name}]\n{source}")


@pytest.fixture
def team_project(tmp_path, server, monkeypatch):
    """Return a project with two people's verdicts and marks, a claim, runs and queued jobs."""
    server.script = scripted_model.reply_to
    folder = restore(IN_PROGRESS, tmp_path / "project", server)
    query(folder, "INSERT INTO claims VALUES (1, 'first', strftime('%s', 'now') + 3600)")
    monkeypatch.setenv("CFGTUI_PROJECT", str(folder))
    return folder


@pytest.fixture
def new_project(cli, server, tmp_path, monkeypatch):
    """Return a project made by today's code, with one sample video and four of its questions."""
    server.script = scripted_model.reply_to
    monkeypatch.setenv("CFGTUI_PROJECT", str(tmp_path / "project"))
    cli("init", "project")
    write_rows("questions.jsonl", scripted_model.QUESTIONS[:4])
    cli("import", "qa", "questions.jsonl")
    cli("import", "videos", sample_data.FOLDER / "clips" / "stack_blocks.mp4")
    return tmp_path / "project"


def test_every_released_command_takes_its_released_options_and_arguments():
    commands = commands_by_name()
    pins = read_pins("commands")
    assert pins.keys() - commands.keys() == set()
    problems = [
        f"{name} {problem}"
        for name in pins
        for problem in command_problems(commands[name], pins[name])
    ]
    assert problems == []


def test_every_released_key_id_keeps_its_default_keys(cli):
    defaults = cli("keys", "--defaults", "--json").json
    lost = [
        f"{key_id}: {key}"
        for key_id, keys in read_pins("keys").items()
        for key in keys
        if key not in defaults.get(key_id, [])
    ]
    assert lost == []


@pytest.mark.parametrize("view", ["questions", "results"])
@pytest.mark.parametrize("fixture", ["new_project", "team_project"])
def test_the_documented_views_keep_their_columns(request, fixture, view):
    folder = request.getfixturevalue(fixture)
    engine.open_project(folder).close()
    columns = {row[1] for row in query(folder, f"PRAGMA table_info({view})")}
    assert set(read_pins("views")[view]) - columns == set()


def test_the_hashes_of_the_released_prompts_do_not_move(cli, server, new_project):
    cli("run", "agent", "--agent", *server.options, "--no-engine")
    settings = json.loads(query(new_project, "SELECT settings FROM runs")[0][0])
    hashes = {"agent": settings["agent"]["prompt_hash"], "answer": settings["prompt_hash"]}
    for gate in ("explicit", "implicit"):
        (new_project / "cfgtui.toml").write_text(f'gate = "{gate}"\n')
        engine.open_project().close()
        hashes[f"rubric, {gate} gate"] = query(new_project, "SELECT rubric_hash FROM policy")[0][0]
    assert hashes == read_pins("prompts")["hashes"]


def test_a_release_holds_a_prompt_file_of_every_released_name(cli, new_project):
    cli("freeze", "v1")
    names = {path.name for path in (new_project / "releases" / "v1" / "prompts").iterdir()}
    assert set(read_pins("prompts")["variables"]) - names == set()


def test_a_projects_own_prompts_are_used_and_get_their_released_variables(cli, server, new_project):
    override_prompts(new_project)
    for line in (
        "draft captions --frames 1",
        "draft qa --per-video 5",
        "tools synthesize --questions 1",
        "run agent --tools dynamic --frames 1",
        "run open --without-options --frames 1",
        "judge agent open",
    ):
        cli(*line.split(), *server.options, "--no-engine")
        cli("engine", "start", "--foreground")
    sent = "\n".join(request.text for request in server.requests)
    unused = [name for name in read_pins("prompts")["variables"] if f"[{name}]" not in sent]
    assert unused == ["describe.jinja"]  # Only fine-tuning uses it.


def test_the_public_functions_accept_every_released_call():
    assert issubclass(engine.UserError, Exception)
    assert {"UserError", *read_pins("python")["signatures"]} <= set(engine.__all__)
    for name, released in read_pins("python")["signatures"].items():
        parameters = inspect.signature(getattr(engine, name)).parameters
        positional = [
            parameter.name
            for parameter in parameters.values()
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        ]
        assert positional[: len(released["positional"])] == released["positional"], name
        defaults = {
            parameter.name: repr(parameter.default)
            for parameter in parameters.values()
            if parameter.default is not parameter.empty
        }
        assert released["defaults"].items() <= defaults.items(), name
        assert parameters.keys() - defaults.keys() <= set(released["positional"]), name


def test_the_public_functions_return_their_released_fields(team_project):
    pins = read_pins("python")
    with engine.open_project(team_project) as project:
        assert [name for name in pins["project attributes"] if not hasattr(project, name)] == []
        schema = engine.read_results(project, "finished").schema
        records = {
            "audit": [attributes_of(engine.audit(project, "finished", "with-tools", by=["scene"]))],
            "score": [attributes_of(engine.score(project, "with-tools"))],
        }
        with pytest.raises(engine.UserError):
            engine.score(project, "absent")
    assert {name: str(schema.get(name)) for name in pins["result columns"]} == pins[
        "result columns"
    ]
    assert missing_keys(records, pins["records"]) == []


def report_on_the_project(outputs, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)  # Looking for a GPU takes seconds.
        outputs.run("doctor")
    for line in (
        "items",
        "history stack_blocks-07",
        "agreement",
        "calibration",
        "score",
        "audit finished with-tools --by task_type",
        "keys",
        "frames stack_blocks.mp4 frames --frames 2",
        "backup backup",
        "freeze v2",
        "tools list",
        "tools show look_closely",
        "tools disable look_closely",
        "tools enable look_closely",
    ):
        outputs.run(line)
    outputs.run("history stack_blocks.mp4", form="history of a caption")
    for name in EXPORT_FORMATS.split():
        outputs.run(f"export {name} exported-{name}")


def control_the_engine(outputs, server):
    server.hold()
    outputs.run("engine start")
    until(lambda: server.requests)
    outputs.run("engine status")
    outputs.run("status")
    for line in JOB_COMMANDS:
        outputs.run(f"{line} --model served --detach")
    outputs.run("engine pause")
    server.release()
    for action in ("stop", "logs", "cancel", "resume", "retry"):
        outputs.run(f"engine {action}")


def run_every_kind_of_job(outputs):
    for line in JOB_COMMANDS:
        for flag in ("--dry-run", "--no-engine"):
            outputs.run(f"{line} --model served {flag}")
        outputs.run(f"{line} --model served")
    outputs.run("engine stop")
    outputs.run("engine start --foreground")


def import_every_kind_of_file(outputs):
    video = {"video_name": "poke_with_stick.mp4"}
    question = {"question_key": "new", "question": "Why?", "correct_answer": "To reach it."}
    write_rows("qa.jsonl", [video | question | {"task_type": "FI", "difficulty": "easy"}])
    write_rows("captions.jsonl", [video | {"caption": "I poke the block."}])
    step = {"tool": "look_closely", "inner": [{"tool": "extract_frames"}]}
    graded = {"question_key": "new", "reply": "To reach.", "correctness": 8, "detailedness": 6}
    write_rows("results.jsonl", [graded | {"trace": [step], "difficulty": "easy"}])
    for flag in ("--dry-run", ""):
        outputs.run(f"import qa qa.jsonl {flag}")
        outputs.run(f"import captions captions.jsonl {flag}")
        outputs.run(f"import run results.jsonl --name imported {flag}")
    outputs.run("import videos", sample_data.FOLDER / "clips" / "poke_with_stick.mp4")


def test_every_command_prints_its_released_json_keys(cli, server, team_project, monkeypatch):
    outputs = JsonOutputs(cli)
    report_on_the_project(outputs, monkeypatch)
    control_the_engine(outputs, server)
    run_every_kind_of_job(outputs)
    import_every_kind_of_file(outputs)
    Path("tool.py").write_text(OWN_TOOL)
    outputs.run("tools add tool.py")
    outputs.run("assign first --count 1 --queue verify")
    outputs.run("release --all")
    outputs.run("balance --force")
    outputs.run("init other")
    outputs.run("demo demo --no-engine")
    files = [
        sample_data.FOLDER / "runs" / f"agent-{tools}.jsonl" for tools in ("static", "dynamic")
    ]
    outputs.run("audit --by task_type", *files, form="audit of files")

    assert released_json_commands() - outputs.commands_run == TRAINING_COMMANDS
    assert missing_keys(outputs.by_form, read_pins("json")) == []


def test_fine_tuning_prints_its_released_json_keys(cli, server, tmp_path, monkeypatch):
    pytest.importorskip("peft", reason="cfgtui[train] is not installed")
    from tests.support import tiny

    monkeypatch.setenv("CFGTUI_PROJECT", str(tmp_path / "project"))
    cli("init", "project")
    clips = [write_clip(tmp_path / f"{number}.mp4", 5, first=10 * number) for number in range(8)]
    rows = [
        {"video": clip.name, "question": f"Why {number}?", "answer": "so that it pours"}
        for clip in clips
        for number in range(4)
    ]
    for row in rows[::4]:
        row["options"] = ["to spill", "so that it pours"]
    write_rows("questions.jsonl", rows)
    cli("import", "qa", "questions.jsonl", "--verified")
    cli("import", "videos", *clips)
    override_prompts(tmp_path / "project")
    with (tmp_path / "project" / "cfgtui.toml").open("a") as settings:
        settings.write(f'[models.judge]\nbackend = "openai"\nid = "j"\nbase_url = "{server.url}"\n')
    server.script = scripted_model.reply_to
    model = tiny.save(tmp_path / "base", "smolvlm", "llama")

    outputs = JsonOutputs(cli)
    options = "--control --judge judge --epochs 1 --frames 1 --max-tokens 4"
    outputs.run(f"finetune tuned {options} --no-engine --model", f"hf:{model}")
    outputs.run("finetune tuned")
    outputs.run("merge tuned merged")

    assert outputs.commands_run == TRAINING_COMMANDS
    assert missing_keys(outputs.by_form, read_pins("json-training")) == []
