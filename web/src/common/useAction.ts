import { type MutateOptions, type UseMutationOptions, useMutation } from "@tanstack/react-query";
import { useState } from "react";

/** The button under the first click of a series, and whether that click began an action. */
let first: { button: Element | null; acted: boolean } | undefined;

/**
 * Drops the second click of a double click on a button. By then the action may be over, and a dialog or the next row's
 * button may be under the pointer. A button that stays and sends nothing, such as Undo, takes every click.
 */
export function dropRepeatedClick(event: MouseEvent) {
  const button = (event.target as Element).closest("button, [role=switch]");
  // The keyboard's clicks count 0.
  if (event.detail <= 1) first = { button, acted: false };
  else if (first?.acted || (first?.button && first.button !== button)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

/** `useMutation` for something that must happen once, however often it is asked for while it is under way. */
export function useAction<Result = unknown, Input = void>(options: UseMutationOptions<Result, Error, Input>) {
  const { mutateAsync, ...mutation } = useMutation(options);
  // `isPending` changes only with a later render.
  const [underWay] = useState(() => new Set<Input>());

  function mutate(input: Input, callbacks?: MutateOptions<Result, Error, Input>) {
    if (first) first.acted = true;
    if (underWay.has(input)) return;
    underWay.add(input);
    const end = () => underWay.delete(input);
    mutateAsync(input, callbacks).then(end, end);
  }

  return { ...mutation, mutate };
}
