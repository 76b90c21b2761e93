import type { Schemas } from "../../api/client";

export type App = NonNullable<Schemas["Template"]["app"]>;

interface Traits {
  label: string;
  /** What `playbook` means to the app, and an example. */
  file: [label: string, example: string];
  /** A script that runs as it is. An app without one runs only from a repository. */
  starter?: string;
  terraform?: boolean;
}

const TERRAFORM = { file: ["Directory", "The repository's root"], terraform: true } satisfies Partial<Traits>;

export const APPS: Record<App, Traits> = {
  bash: {
    label: "Bash",
    file: ["Script file", "scripts/deploy.sh"],
    starter: `set -euo pipefail
echo "Hello from Signalbox"

# In a workflow, hand outputs to the next nodes.
echo '{"greeting": "hello"}' > "$SEMAPHORE_OUTPUTS_FILE"
`,
  },
  python: {
    label: "Python",
    file: ["Script file", "scripts/deploy.py"],
    starter: `import json, os

print("Hello from Signalbox")

# In a workflow, hand outputs to the next nodes.
with open(os.environ["SEMAPHORE_OUTPUTS_FILE"], "w") as outputs:
    json.dump({"greeting": "hello"}, outputs)
`,
  },
  ansible: {
    label: "Ansible",
    file: ["Playbook file", "site.yml"],
    starter: `- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.debug:
        msg: Hello from Signalbox
`,
  },
  terraform: { label: "Terraform", ...TERRAFORM },
  tofu: { label: "OpenTofu", ...TERRAFORM },
  terragrunt: { label: "Terragrunt", ...TERRAFORM },
  powershell: {
    label: "PowerShell",
    file: ["Script file", "scripts/deploy.ps1"],
    starter: `param($Name = 'Signalbox')

Write-Output "Hello from $Name"
`,
  },
  pulumi: { label: "Pulumi", file: ["Command", "up"] },
};

export const appOf = (template: { app?: App }) => APPS[template.app ?? "ansible"];

export const isWorkspace = (inventory: Schemas["Inventory"]) => Boolean(inventory.type?.endsWith("-workspace"));

export function inventoriesFor(template: { app?: App }, inventories: Schemas["ShownInventory"][] = []) {
  return inventories.filter((inventory) => isWorkspace(inventory) === Boolean(appOf(template).terraform));
}
