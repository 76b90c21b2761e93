import { Button, Group, Paper, Stack } from "@mantine/core";
import Form from "@rjsf/mantine";
import type {
  ArrayFieldItemTemplateProps,
  ArrayFieldTemplateProps,
  FieldProps,
  ObjectFieldTemplateProps,
  RJSFSchema,
  ValidatorType,
} from "@rjsf/utils";
import { IconArrowDown, IconArrowUp, IconPlus, IconX } from "@tabler/icons-react";
import { useId } from "react";
import { IconButton } from "../IconButton";
import { isRecord, type Shape, type Values } from "../model/schema";
import { plainly } from "../typeGroups";
import { Compound, ValueInput } from "./ValueInput";

export interface ConfigProps {
  shape: Shape;
  values: Values;
  /** `field` tells which control was changed. */
  onChange: (values: Values, field: string) => void;
}

/** The server validates. The usual validator compiles schemas with eval, which the page's policy forbids. */
const NO_VALIDATION: ValidatorType = {
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  isValid: () => true,
  rawValidation: () => ({}),
};

const NO_DEFAULTS = {
  emptyObjectFields: "skipDefaults",
  arrayMinItems: { populate: "never" },
  constAsDefaults: "never",
} as const;

/** Groups and lists of groups are the form library's work. Every other value gets the control that its marks ask for. */
function SchemaField(props: FieldProps) {
  const { formData, fieldPathId, registry, required } = props;
  const shape = props.schema as Shape;
  const isNamed = typeof fieldPathId.path.at(-1) === "string";
  const field = {
    label: isNamed ? shape.title : undefined,
    description: plainly(shape.description) || undefined,
    required,
    shape,
    value: formData,
    onChange: (value: unknown) => props.onChange(value, fieldPathId.path, undefined, fieldPathId.$id),
  };
  const isGroup = shape.properties && isRecord(formData ?? {});
  const isList = shape.items?.properties && Array.isArray(formData ?? []);
  const Structure = (isGroup && registry.fields.ObjectField) || (isList && registry.fields.ArrayField);
  if (!Structure) return <ValueInput {...field} />;
  return (
    <Compound {...field}>
      <Structure
        {...props}
        onChange={(value, path, errors, id) => props.onChange(value, path, errors, id ?? fieldPathId.$id)}
      />
    </Compound>
  );
}

function ObjectFieldTemplate({ properties }: ObjectFieldTemplateProps) {
  return <Stack gap="sm">{properties.map((property) => property.content)}</Stack>;
}

function ArrayFieldTemplate({ items, schema, onAddClick }: ArrayFieldTemplateProps) {
  return (
    <Stack gap="xs" align="stretch">
      {items}
      <Group>
        <Button variant="default" size="xs" leftSection={<IconPlus size={14} aria-hidden />} onClick={onAddClick}>
          Add to {schema.title?.toLowerCase() ?? "the list"}
        </Button>
      </Group>
    </Stack>
  );
}

function ArrayFieldItemTemplate({ children, buttonsProps: item }: ArrayFieldItemTemplateProps) {
  return (
    <Paper withBorder p="xs" pb={2} role="group" aria-label={`Item ${item.index + 1}`}>
      {children}
      <Group gap={0} justify="flex-end" mt={2}>
        <IconButton label="Move up" icon={IconArrowUp} disabled={!item.hasMoveUp} onClick={item.onMoveUpItem} />
        <IconButton label="Move down" icon={IconArrowDown} disabled={!item.hasMoveDown} onClick={item.onMoveDownItem} />
        <IconButton label="Remove" icon={IconX} onClick={item.onRemoveItem} />
      </Group>
    </Paper>
  );
}

const FIELDS = { SchemaField };
const TEMPLATES = { ObjectFieldTemplate, ArrayFieldTemplate, ArrayFieldItemTemplate };
const NO_SUBMIT = { "ui:submitButtonOptions": { norender: true } };

export function ConfigForm({ shape, values, onChange }: ConfigProps) {
  return (
    <Form
      tagName="div"
      idPrefix={useId()}
      schema={shape as RJSFSchema}
      uiSchema={NO_SUBMIT}
      validator={NO_VALIDATION}
      experimental_defaultFormStateBehavior={NO_DEFAULTS}
      fields={FIELDS}
      templates={TEMPLATES}
      formData={values}
      // A change that names no field is the library's own, and not the user's.
      onChange={({ formData }, field) => field && onChange(formData ?? {}, field)}
    />
  );
}
