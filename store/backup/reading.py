"""Reads a backup of any of Semaphore's versions into entries with the REST API's field names."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from store.backup import cron
from store.backup.format import KINDS, Entry, Named, in_rest_spelling, name_field, section_of, unique_names
from store.backup.references import objects_in
from store.people.projects import Project
from temporal_workflows.errors import Invalid
from temporal_workflows.values.json_values import parse_json
from temporal_workflows.wire import Wire, explain


class _Document(Wire):
    model_config = ConfigDict(extra="allow")

    meta: Project
    version: int = 0
    integration_aliases: list[Any] = []


_SECTIONS: dict[str, Any] = {section_of(kind): (list[Entry], []) for kind in KINDS}
Backup: type[BaseModel] = create_model("Backup", __base__=_Document, **_SECTIONS)


def entries_of(backup: BaseModel, timezone: str) -> dict[Named, Entry]:
    """`timezone` is for the schedules that name none."""
    _upgrade_schedules(vars(backup)["schedules"], vars(backup)["templates"])
    for schedule in vars(backup)["schedules"]:
        _translate_timing(schedule, timezone)
    entries: dict[Named, Entry] = {}
    for named, entry in _each(backup):
        if named in entries:
            raise Invalid(f"The backup has the {named} twice. References go by name, so rename one.")
        entries[named] = entry
    return entries


def malformed(named: Named, invalid: ValidationError, entry: Entry | None = None) -> Invalid | None:
    """A missing field or a wrong type is a broken file. Any other fault is a rule that Semaphore may lack."""
    for fault in invalid.errors():
        if fault["type"] == "missing" or fault["type"].endswith("_type"):
            return Invalid(f"In the backup's {named}: {explain(fault, entry)}")
    return None


def _each(backup: BaseModel) -> Iterator[tuple[Named, Entry]]:
    for kind in KINDS:
        for index, written in enumerate(getattr(backup, section_of(kind))):
            place = f"{section_of(kind)}[{index}]"
            entry = in_rest_spelling(kind, _UPGRADES.get(kind, dict)(written))
            if not isinstance(name := entry.get(name_field(kind)), str):
                raise Invalid(f'"{place}.{name_field(kind)}" is required, and must be text.')
            if isinstance(survey := entry.get("survey_vars"), str):
                entry["survey_vars"] = _survey_in_text(place, survey)
            yield Named(kind, name), entry


def _survey_in_text(place: str, text: str) -> Any:
    try:
        return parse_json(text) if text.strip() else None
    except Invalid as error:
        raise Invalid(f'"{place}.survey_vars" is invalid: {error}.') from error


def _upgrade_schedules(schedules: list[Entry], templates: list[Entry]) -> None:
    """Older files keep a template's schedule on it. Nothing refers to a schedule, so it may lack a name of its own."""
    scheduled = {str(schedule.get("template")) for schedule in schedules}
    for template in templates:
        if (line := template.pop("cron", None)) and str(template.get("name")) not in scheduled:
            schedules.append({"cron_format": line, "template": template.get("name")})
    written = (each.get("name") or each.get("template") or each.get("workflow") for each in schedules)
    names = unique_names({index: name for index, name in enumerate(written) if isinstance(name, str)})
    for index, name in names.items():
        schedules[index]["name"] = name


def _translate_timing(schedule: Entry, timezone: str) -> None:
    """Signalbox always writes a schedule's time zone, and Semaphore has one for the whole server."""
    if not schedule.get("timezone"):
        schedule["timezone"] = timezone
        if isinstance(line := schedule.get("cron_format"), str):
            schedule |= cron.translated(line)


def _integration(written: Entry) -> Entry:
    """Semaphore keeps the key of an authentication that was turned off."""
    return written if written.get("auth_method") else {**written, "auth_secret": None}


def _view(written: Entry) -> Entry:
    """Older files have a `name`."""
    entry = dict(written)
    name = entry.pop("name", None)
    return {**entry, "title": entry.get("title") or name}


def _template(written: Entry) -> Entry:
    """Older files have one variable group and one vault key."""
    entry = dict(written)
    group, vault_key = entry.pop("environment", None), entry.pop("vault_key", None)
    if group and not entry.get("environments"):
        entry["environments"] = [group]
    if vault_key and not entry.get("vaults"):
        entry["vaults"] = [{"vault_key": vault_key}]
    return entry


def _workflow(written: Entry) -> Entry:
    """Semaphore may keep a blank `task_params` on a node of any kind."""
    for node in objects_in(written.get("nodes")):
        params = node.get("task_params")
        if (node.get("kind") or "task") != "task" and isinstance(params, dict) and not any(params.values()):
            del node["task_params"]
    return written


_UPGRADES = {"view": _view, "template": _template, "workflow": _workflow, "integration": _integration}
