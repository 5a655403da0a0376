"""Brings a save that an earlier engine wrote up to the current version."""

from typing import Any

from engine.errors import Invalid


def migrate(saved: dict[str, Any], version: int) -> dict[str, Any]:
    try:
        if version < 2:
            _from_version_1(saved)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Invalid("It is damaged.") from error
    return saved


def _from_version_1(saved: dict[str, Any]) -> None:
    """It described only what was in play, and rounded its timers and waits to whole ticks."""
    saved["input"]["table"].append(["used", []])
    for scene in saved["stack"]:
        scene["timers"] = [[*timer, [0] * len(timer[2])] for timer in scene["timers"]]
        scene["waits"] = [[*wait, 0] for wait in scene["waits"]]
        scene["systems"] = {"table": []}
    saved["rules"] = [[*rule, None] for rule in saved["rules"]]

    spawns, selectors = {}, set()
    for form in saved["forms"]:
        for what, *_ in form.get("children", ()):
            selectors.update(what.split())
        if "spawn" in form:
            what, written, key = form["spawn"]
            selectors.update(form["templates"])
            form["own_tags"] = form["tags"]
            extends = form["templates"][-1:] if form["name"] else what.split()
            spawns[key] = {
                "key": key,
                "name": form["name"],
                "extends": extends if form["chosen"] is None else ["{}"],
                "written": written,
                **{part: form[part] for part in ("templates", "tags", "components")},
            }
    spawns.pop("python", None)
    saved |= {"spawns": list(spawns.values()), "selectors": sorted(selectors), "templates": None}
    saved["rate"] = None
