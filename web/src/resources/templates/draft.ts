import type { Schemas } from "../../api/client";
import { APPS, type App, appOf } from "./apps";

/** Holds both a script and a file while it is edited, so that a look at the other loses neither. */
export type Draft = Schemas["Template"] & { inline: boolean };

export function toDraft(template?: Schemas["ShownTemplate"]): Draft {
  if (!template) return { name: "", app: "bash", script: APPS.bash.starter, inline: true };
  // Sent back, `environment_id` would compete with the list.
  const { environment_id: _first, last_task: _last, ...fields } = template;
  return { ...fields, script: template.script ?? appOf(template).starter, inline: template.script != null };
}

export const isInline = (draft: Draft) => draft.inline && Boolean(appOf(draft).starter);

export function fromDraft(draft: Draft): Schemas["Template"] {
  const { inline: _inline, ...template } = draft;
  return isInline(draft) ? { ...template, playbook: "" } : { ...template, script: null };
}

export function withApp(draft: Draft, app: App): Draft {
  const [before, after] = [appOf(draft), APPS[app]];
  const untouched = !draft.script || draft.script === before.starter;
  return {
    ...draft,
    app,
    script: untouched ? after.starter : draft.script,
    inventory_id: before.terraform && after.terraform ? draft.inventory_id : null,
  };
}
