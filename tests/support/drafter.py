"""What a scripted model replies when it is asked for a draft."""

import json
import secrets


def required_keys(request):
    """Return the keys that the request's JSON schema asks for."""
    schema = request.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    return schema.get("required", [])


def good_draft(request, **overrides):
    """Return a caption if the request has frames, and else a question. No two are alike.

    Each value in a question begins with four letters of its key, such as "righ" or "wron".
    """
    has_frames = len(request.parts) > 1
    if has_frames:
        return f"I move the block {secrets.token_hex(4)}."
    draft = {key: f"{key[:4]} {secrets.token_hex(4)}" for key in required_keys(request)}
    if "wrong_options" in draft:
        draft["wrong_options"] = [f"{letter}. wron {secrets.token_hex(4)}" for letter in "BCDE"]
    return json.dumps(draft | overrides)
