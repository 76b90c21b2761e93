import { Select } from "../../common/Select";
import { useEditing } from "../context";
import type { ConfigProps } from "../forms/ConfigForm";
import { nameOf, type Step } from "../model/draft";
import { descent } from "../model/edits";

/** Picks the node whose plan this one applies. One in an earlier opener's branch is upstream too. */
export function PlanSelect({ node, values, onChange }: Omit<ConfigProps, "shape"> & { node: Step }) {
  const { draft } = useEditing();
  const chosen = typeof values.apply_plan_of === "string" ? values.apply_plan_of : null;
  const later = descent(draft, node.id);
  const planners = draft.nodes.filter((other) => other.task_params?.params?.plan && !later.has(other.id));
  const names = new Map(planners.map((planner) => [planner.key, nameOf(planner)]));
  if (chosen && !names.has(chosen)) names.set(chosen, chosen);
  return (
    <Select
      mt="sm"
      label="Apply the plan of"
      description={
        chosen
          ? "It applies that very plan, with that node's variables and commit, and does not ask."
          : "An earlier node that has the Plan option set."
      }
      placeholder="None: it makes its own plan"
      nothingFoundMessage="No earlier node only plans."
      clearable
      data={Array.from(names, ([value, label]) => ({ value, label }))}
      value={chosen}
      onChange={(key) => onChange({ ...values, apply_plan_of: key ?? undefined }, "apply_plan_of")}
    />
  );
}
