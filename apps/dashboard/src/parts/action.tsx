import type { Role } from '@landq/contracts';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useId, useRef } from 'react';
import { endSessionIfRefused } from '../data/cache';
import { refresh } from '../data/live';
import { usePlace } from '../data/place';
import { Icon, type IconName } from './icon';
import { toast } from './toasts';

interface ActionProps {
  label: string;
  icon?: IconName;
  look?: 'primary' | 'danger' | 'plain';
  needs: Role;
  disabled?: boolean;
  /** Asks first, in a dialog that may hold fields. */
  confirm?: { title: string; label: string; body: ReactNode };
  /** What it answers is shown as a toast. */
  run: (fields: FormData) => Promise<string | void>;
}

export function useMay(needs: Role): boolean {
  const { role } = usePlace().caller;
  return needs === 'read' || role === 'admin' || role === needs;
}

/** A button that calls landq. Where the caller's role may not, it stays in view and says why. */
export function Action({ label, icon, look, needs, disabled, confirm, run }: ActionProps): ReactNode {
  const { queue } = usePlace();
  const may = useMay(needs);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { mutate, isPending } = useMutation({
    mutationFn: run,
    onSuccess(said) {
      if (said) toast(said);
      return refresh(queue);
    },
    onError(error) {
      endSessionIfRefused(error);
      toast(error.message, true);
    },
  });
  // Not the `disabled` attribute, which would drop the keyboard's focus.
  const inert = !may || isPending || disabled;

  function press(): void {
    if (!may) toast(`That needs the ${needs} role.`, true);
    else if (inert) return;
    else if (confirm) dialog.current?.showModal();
    else mutate(new FormData());
  }

  return (
    <>
      <button
        type="button"
        className={`button ${look ?? ''}`}
        aria-disabled={inert}
        title={may ? undefined : `Needs the ${needs} role`}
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
