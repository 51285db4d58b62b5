import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon';

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export const Loading = (): ReactNode => <div className="loading" role="status" aria-label="Loading" />;

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null };
  children: (data: Data) => ReactNode;
}

/** During an outage this keeps showing the last data that was read. The top bar says that it is not live. */
export function Loaded<Data>({ query: { data, error }, children }: LoadedProps<Data>): ReactNode {
  if (data !== undefined) return children(data);
  if (error) return <Empty icon="alert" title={error.message} />;
  return <Loading />;
}
