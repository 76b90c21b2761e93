import { Button, Group, Text } from "@mantine/core";
import { IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useSearchParams } from "react-router";
import type { Schemas } from "../../api/client";
import { useCollection } from "../collections";
import { FormDialog } from "../kit/FormDialog";
import { NameInput } from "../kit/fields";
import { EditDialog, type Editing, RowButton } from "../kit/ResourcePage";
import { useViews } from "./views";

type View = Schemas["ShownView"];

const ViewFields: Editing<View, Schemas["View"]>["Fields"] = ({ form }) => (
  <NameInput
    description="A view groups templates. A template's form chooses its view, under More."
    {...form.text("title")}
  />
);

/** The row of views above the templates. The URL holds the chosen one. */
export function useViewFilter() {
  const views = useViews();
  const [search, setSearch] = useSearchParams();
  const chosen = views.find(({ id }) => id === Number(search.get("view")));
  return {
    viewId: chosen?.id,
    shows: (template: Schemas["ShownTemplate"]) => !chosen || template.view_id === chosen.id,
    control: <ViewBar views={views} chosen={chosen} onChoose={(id) => setSearch(id ? { view: String(id) } : {})} />,
  };
}

function ViewBar({ views, chosen, onChoose }: { views: View[]; chosen?: View; onChoose: (id?: number) => void }) {
  const { mayChange, query, save, remove } = useCollection("views");
  const [dialog, setDialog] = useState<"new" | "edit" | "delete">();
  const close = () => setDialog(undefined);
  if (!views.length && !mayChange) return null;
  return (
    <Group gap={4} role="group" aria-label="Views">
      {[undefined, ...views].map((view) => (
        <Button
          key={view?.id ?? 0}
          size="xs"
          variant={view?.id === chosen?.id ? "filled" : "default"}
          aria-pressed={view?.id === chosen?.id}
          onClick={() => onChoose(view?.id)}
        >
          {view?.title ?? "All"}
        </Button>
      ))}
      {mayChange && (
        <Button
          size="xs"
          variant="subtle"
          mr="auto"
          leftSection={<IconPlus size={14} aria-hidden />}
          onClick={() => setDialog("new")}
        >
          New view
        </Button>
      )}
      {mayChange && chosen && (
        <>
          <RowButton verb="Rename the view" name={chosen.title} onClick={() => setDialog("edit")}>
            <IconPencil size={18} aria-hidden />
          </RowButton>
          <RowButton verb="Delete the view" name={chosen.title} onClick={() => setDialog("delete")}>
            <IconTrash size={18} aria-hidden />
          </RowButton>
        </>
      )}
      {(dialog === "new" || dialog === "edit") && (
        <EditDialog<View, Schemas["View"]>
          noun="view"
          query={query}
          size="md"
          mayChange
          item={dialog === "edit" ? chosen : undefined}
          draft={(view) => view ?? { title: "", position: (views.at(-1)?.position ?? 0) + 1 }}
          Fields={ViewFields}
          save={save}
          onClose={close}
        />
      )}
      {dialog === "delete" && chosen && (
        <FormDialog
          title="Delete this view?"
          action="Delete"
          danger
          save={() => remove(chosen).then(close)}
          onClose={close}
        >
          <Text fw={500}>{chosen.title}</Text>
          <Text size="sm">Its templates are kept.</Text>
        </FormDialog>
      )}
    </Group>
  );
}
