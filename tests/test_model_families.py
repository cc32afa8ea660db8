"""The model entries in the docs can be copied into cfgtui.toml as they are."""

import re
from pathlib import Path

import pytest

from cfgtui.engine.models.local.template_variables import template_variables
from cfgtui.store.folder import settings

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["model-families.md", "local.md"])
def test_every_entry_is_valid(page, tmp_path):
    entries = "".join(re.findall(r"(?s)```toml\n(.*?)```", (DOCS / page).read_text()))
    path = tmp_path / "cfgtui.toml"
    path.write_text(entries)
    models = settings.read(path).models
    assert len(models) == entries.count("backend = ") > 0
    for spec in models.values():
        if spec.backend == "hf":
            assert template_variables(spec) == spec.extra_body.get("chat_template_kwargs", {})
