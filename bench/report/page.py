"""`report.html`: one offline file with a run's tables, figures and provenance."""

import base64
import json
from pathlib import Path
from typing import Any

from bench.report.items import Item


def page(facts: dict[str, Any], items: list[Item], files: dict[str, bytes]) -> bytes:
    import jinja2

    data = facts.get("data", {})
    provenance = {
        "Command": facts["command"],
        "Started": facts["started"],
        "Commit": facts["commit"] or "not run from a checkout",
        **{f"SHA-256 of {name}": checksum for name, checksum in data.get("checksums", {}).items()},
        "Packages": ", ".join(f"{name} {version}" for name, version in facts["packages"].items()),
        "Machine": ", ".join(f"{name} {value}" for name, value in facts["machine"].items()),
    }
    template = jinja2.Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        title=": ".join(filter(None, [facts["experiment"], data.get("label")])),
        caveat=data.get("caveat"),
        profile=facts.get("profile", {}).get("text"),
        sections=[(item, base64.b64encode(files.get(f"{item.name}.png", b"")).decode()) for item in items],
        provenance=provenance,
        config=json.dumps(facts["config"], indent=2, ensure_ascii=False),
    ).encode()
