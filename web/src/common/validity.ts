type Field = HTMLInputElement | HTMLTextAreaElement;

/** A field's `ref`. While there is a reason, the field keeps its form from being submitted. */
export const refuse = (reason?: string) => (field: Field | null) => field?.setCustomValidity(reason ?? "");

/** For a page that saves without a form. Shows the first field that is refused, and says whether there is one. */
export function reportRefused(): boolean {
  const refused = [...document.querySelectorAll<Field>("input, textarea")].find((field) => field.validity.customError);
  refused?.closest("details")?.setAttribute("open", "");
  return refused ? !refused.reportValidity() : false;
}
