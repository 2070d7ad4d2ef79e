import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface DialogProps {
  title: string;
  about: string;
  /** The button that stands beside "Close". */
  action: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, about, action, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="dialog-title">
      <h2 id="dialog-title">{title}</h2>
      <p class="muted about">{about}</p>
      {children}
      <footer>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
        {action}
      </footer>
    </dialog>
  );
}
