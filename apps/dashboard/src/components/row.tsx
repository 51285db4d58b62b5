import type { ReactNode } from 'react';
import { Link } from 'wouter';

interface RowProps {
  /** If this is set, the whole row is a link. */
  href?: string | null;
  icon?: ReactNode;
  /** The first line, which is bold and is cut off where it is too long. */
  children?: ReactNode;
  /** A first line that is plain and wraps, in place of `children`. */
  text?: ReactNode;
  gist?: ReactNode;
  times?: ReactNode;
  action?: ReactNode;
}

/** One item of a list of the class `rows`. */
export function ListRow({ href, icon, children, text, gist, times, action }: RowProps): ReactNode {
  const content = (
    <>
      {icon}
      <span className="row-text">
        {text ?? <span className="row-title">{children}</span>}
        {gist && <span className="row-gist">{gist}</span>}
      </span>
      {times && <span className="row-times">{times}</span>}
      {action}
    </>
  );
  return (
    <li>
      {href ? (
        <Link className="row" href={href}>
          {content}
        </Link>
      ) : (
        <div className="row">{content}</div>
      )}
    </li>
  );
}
