import type { Role } from '@landq/contracts';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useId, useRef } from 'react';
import { endSessionIfRefused } from '../data/cache';
import { refresh } from '../data/live';
import { useQueueContext } from '../data/queue-context';
import { Icon, type IconName } from './icon';
import { toast } from './toasts';

interface ActionProps {
  label: string;
  icon?: IconName;
  look?: 'primary' | 'danger' | 'plain';
  needs: Role;
  disabled?: boolean;
  /** If this is set, a dialog asks for confirmation first. Its body may hold form fields. */
  confirm?: { title: string; label: string; body: ReactNode };
  /** If this returns text, the text is shown as a toast. */
  run: (fields: FormData) => Promise<string | void>;
}

export function useHasRole(needs: Role): boolean {
  const { role } = useQueueContext().caller;
  return needs === 'read' || role === 'admin' || role === needs;
}

/** A button that calls landq. If the user lacks the role, it is dimmed and names the role that it needs. */
export function Action({ label, icon, look, needs, disabled, confirm, run }: ActionProps): ReactNode {
  const { queue } = useQueueContext();
  const allowed = useHasRole(needs);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { mutate, isPending } = useMutation({
    mutationFn: run,
    onSuccess(message) {
      if (message) toast(message);
      return refresh(queue);
    },
    onError(error) {
      endSessionIfRefused(error);
      toast(error.message, true);
    },
  });
  // The `disabled` attribute is not used, because it would make the button lose the keyboard focus.
  const isInactive = !allowed || isPending || disabled;

  function press(): void {
    if (!allowed) toast(`That needs the ${needs} role.`, true);
    else if (isInactive) return;
    else if (confirm) dialog.current?.showModal();
    else mutate(new FormData());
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
        <dialog ref={dialog} aria-labelledby={titleId}>
          <form
            onSubmit={(event) => {
              event.preventDefault();
              mutate(new FormData(event.currentTarget));
              event.currentTarget.reset();
              dialog.current?.close();
            }}
          >
            <h2 id={titleId}>{confirm.title}</h2>
            {confirm.body}
            <div className="buttons">
              <button type="button" className="button" onClick={() => dialog.current?.close()}>
                Go back
              </button>
              <button className={`button ${look === 'danger' ? 'danger' : 'primary'}`}>
                {confirm.label}
              </button>
            </div>
          </form>
        </dialog>
      )}
    </>
  );
}
