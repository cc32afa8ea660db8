"""What a scripted model replies when it is asked for a draft."""

import json
import secrets


def keys_wanted(request):
    schema = request.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    return schema.get("required", [])


def good_draft(request, **changes):
    if len(request.parts) > 1:
        return f"I move the block {secrets.token_hex(4)}."
    draft = {key: f"{key[:4]} {secrets.token_hex(4)}" for key in keys_wanted(request)}
    if "wrong_options" in draft:
        draft["wrong_options"] = [f"{letter}. wron {secrets.token_hex(4)}" for letter in "BCDE"]
    return json.dumps(draft | changes)
