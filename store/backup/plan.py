"""Works out the order in which a backup is restored. It needs no database, so it holds up no write."""

from graphlib import CycleError
from typing import Any, NamedTuple

from store.backup.format import Entry, Named
from store.backup.reading import entries_of
from store.backup.references import Reference, references_of, used_first
from store.spelling import did_you_mean
from temporal_workflows.errors import Invalid
from temporal_workflows.nodes.contract import NodeTypes


class Plan(NamedTuple):
    backup: Any
    entries: dict[Named, Entry]
    """Each comes after all that it uses."""
    references: dict[Named, list[Reference]]
    owners: dict[Named, Named]
    """The templates of inventories. The two may name each other, so this link is made last."""
    timezone: str | None
    """The one that was asked for."""


def plan_of(backup: Any, node_types: NodeTypes, name: str | None = None, timezone: str | None = None) -> Plan:
    """`backup` is a `Backup`, which is used up. `name` is the new project's."""
    backup.meta.name = name or backup.meta.name
    entries = entries_of(backup, timezone or "UTC")

    def resolve(user: Named, kind: str, name: Any) -> Named:
        if not isinstance(name, str):
            raise Invalid(f"The backup's {user} must refer to its {kind} by name.")
        if (target := Named(kind, name)) not in entries:
            hint = did_you_mean(name, (named.name for named in entries if named.kind == kind))
            raise Invalid(f"The backup's {user} refers to the {target}, which the backup does not have.{hint}")
        return target

    references = {named: references_of(named.kind, entry, node_types) for named, entry in entries.items()}
    owners = {
        named: resolve(named, "template", owner)
        for named, entry in entries.items()
        if named.kind == "inventory" and (owner := entry.pop("template_id", None))
    }
    needs = {named: [resolve(named, each.kind, each.target) for each in found] for named, found in references.items()}
    try:
        return Plan(backup, {named: entries[named] for named in used_first(needs)}, references, owners, timezone)
    except CycleError as cycle:
        circle = ", ".join(map(str, cycle.args[1][1:]))
        raise Invalid(f"These entries of the backup refer to each other in a circle: {circle}.") from cycle
