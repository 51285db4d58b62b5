import type { Role } from '@landq/contracts';
import { useMutation } from '@tanstack/react-query';
import { type MouseEvent, type ReactNode, useId, useRef, useState } from 'react';
import { endSessionIfRefused } from '../data/cache';
import { useCurrentQueue } from '../data/current-queue';
import { refresh } from '../data/live';
import { Icon, type IconName } from './icon';
import { Notice } from './layout';
import { toast } from './toasts';

interface ActionProps {
  label: string;
  icon?: IconName;
  look?: 'primary' | 'danger' | 'plain';
  needs: Role;
  disabled?: boolean;
  /** If this is set, a dialog asks for confirmation first. Its body may hold form fields. */
  confirm?: {
    title: string;
    label: string;
    body: ReactNode;
    /** It runs before the dialog opens. If it returns text, that is shown in place of the dialog. */
    prepare?: () => Promise<string | undefined>;
  };
  /** If this returns text, the text is shown as a toast. */
  run: (fields: FormData) => Promise<string | void>;
}

export function useHasRole(needs: Role): boolean {
  const { caller, queue } = useCurrentQueue();
  const role = caller.roles ? caller.roles[queue] : caller.role;
  return needs === 'read' || role === 'admin' || role === needs;
}

/** A button that calls landq. If the user lacks the role, it is dimmed and names the role that it needs. */
export function Action({ label, icon, look, needs, disabled, confirm, run }: ActionProps): ReactNode {
  const { queue } = useCurrentQueue();
  const allowed = useHasRole(needs);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [refusal, setRefusal] = useState<string>();
  // React's state changes only at the next render, which may come after the second click of a double click.
  const isRunning = useRef(false);
  const { mutate, isPending } = useMutation({
    mutationFn: (work: () => Promise<string | void>) => work(),
    onSuccess(message) {
      if (message) toast(message);
      return message ? refresh(queue) : void refresh(queue);
    },
    onError(error) {
      endSessionIfRefused(error);
      // The dialog stays open, so that what was typed can be corrected and sent again.
      if (dialog.current?.open) setRefusal(error.message);
      else toast(error.message, true);
      void refresh(queue);
    },
    onSettled: () => void (isRunning.current = false),
  });

  function runOnce(work: () => Promise<string | void>): void {
    if (isRunning.current) return;
    isRunning.current = true;
    mutate(work);
  }
  // The `disabled` attribute is not used, because it would make the button lose the keyboard focus.
  const isInactive = !allowed || isPending || disabled;

  async function send(form: HTMLFormElement): Promise<string | void> {
    setRefusal(undefined);
    const message = await run(new FormData(form));
    form.reset();
    dialog.current?.close();
    return message;
  }

  function press({ detail: clicks }: MouseEvent): void {
    // After the first click, another action may have taken this button's place.
    if (clicks > 1) return;
    if (!allowed) toast(`That needs the ${needs} role.`, true);
    else if (isInactive) return;
    else if (confirm?.prepare)
      runOnce(async () => (await confirm.prepare?.()) ?? dialog.current?.showModal());
    else if (confirm) dialog.current?.showModal();
    else runOnce(() => run(new FormData()));
  }

  return (
    <>
      <button
        type="button"
        className={`button ${look ?? ''}`}
        aria-disabled={isInactive}
        title={allowed ? undefined : `Needs the ${needs} role`}
        onClick={press}
      >
        {icon && <Icon name={icon} />}
        {label}
      </button>
      {confirm && (
        <dialog ref={dialog} aria-labelledby={titleId} onClose={() => setRefusal(undefined)}>
          <form
            onSubmit={(event) => {
              event.preventDefault();
              const form = event.currentTarget;
              runOnce(() => send(form));
            }}
          >
            <h2 id={titleId}>{confirm.title}</h2>
            {confirm.body}
            {refusal && (
              <div role="alert">
                <Notice tone="tone-bad" icon="alert">
                  {refusal}
                </Notice>
              </div>
            )}
            <div className="buttons">
              <button type="button" className="button" onClick={() => dialog.current?.close()}>
                Go back
              </button>
              <button
                className={`button ${look === 'danger' ? 'danger' : 'primary'}`}
                aria-disabled={isPending}
              >
                {confirm.label}
              </button>
            </div>
          </form>
        </dialog>
      )}
    </>
  );
}

export const ReasonField = ({
  label = 'Reason',
  required,
}: {
  label?: string;
  required?: boolean;
}): ReactNode => (
  <label>
    {label}
    <input name="reason" required={required} maxLength={1_000} autoComplete="off" />
  </label>
);

export const reasonIn = (fields: FormData): string | undefined =>
  String(fields.get('reason') ?? '').trim() || undefined;
