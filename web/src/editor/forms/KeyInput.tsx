import { use } from "react";
import { NameInput, unlessFree } from "../../common/NameInput";
import { useEditing } from "../context";
import { findNode } from "../model/draft";
import { caseNames, LABEL } from "../model/outlets";
import { FormNode } from "./VariablePicker";

interface Props {
  label?: string;
  required?: boolean;
  value: string;
  taken: Iterable<string>;
  onChange: (value: string) => void;
}

/** A node's key or a branch's label. */
export function KeyInput({ taken, ...input }: Props) {
  const check = (name: string) => (LABEL.test(name) ? unlessFree(name, taken) : "Use letters, digits, _ and -.");
  return <NameInput {...input} maxLength={64} check={check} />;
}

/** A switch's case, whose name is its branch's label. */
export function CaseNameInput(input: Omit<Props, "taken">) {
  const node = findNode(useEditing().draft, use(FormNode));
  return <KeyInput {...input} taken={[...(node ? caseNames(node) : []), "default"]} />;
}
