import type { ActivityItem } from '@landq/contracts';
import { memo, type ReactNode, useState } from 'react';
import { pluralize } from '../format';
import { Coloured } from './coloured';

const TONES: Record<string, string> = {
  completed: 'tone-good',
  allowed: 'tone-good',
  failed: 'tone-bad',
  refused: 'tone-bad',
  cancelled: 'tone-quiet',
};
const LINE_TONES: Record<string, string> = { '+': 'tone-good', '-': 'tone-bad', '@': 'tone-quiet' };

export const Patch = ({ text }: { text: string }): ReactNode => (
  <pre tabIndex={0}>
    {text.split('\n').map((line, index) => (
      <span key={index} className={LINE_TONES[line.charAt(0)]}>
        {line}
        {'\n'}
      </span>
    ))}
  </pre>
);

/** The body is made only once it is unfolded, since a conversation may have thousands. */
function Folded({
  kind,
  title,
  state,
  by,
  children,
}: {
  kind: string;
  title: string;
  state: string;
  by?: string;
  children: () => ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="by">{kind}</span> <bdi>{title}</bdi>{' '}
        <span className={`state ${TONES[state] ?? 'tone-busy'}`}>
          {state.replace('_', ' ')}
          {by && ` by ${by}`}
        </span>
      </summary>
      {isOpen && children()}
    </details>
  );
}

const LeftOut = ({ count, noun }: { count?: number; noun: string }): ReactNode =>
  count ? <p className="warning">{pluralize(count, noun)} left out, over the limit</p> : null;

const Item = memo(function Item({ item }: { item: ActivityItem }): ReactNode {
  switch (item.type) {
    case 'tool_call':
      return (
        <Folded kind={item.kind} title={item.title} state={item.status}>
          {() => (
            <>
              {item.input && <pre tabIndex={0}>{item.input}</pre>}
              {item.diffs?.map(({ path, patch }, index) => (
                <Patch key={index} text={`${path}\n${patch}`} />
              ))}
              <LeftOut count={item.omittedFiles} noun="changed file" />
              {(item.output || !(item.diffs || item.omittedFiles)) && (
                <pre tabIndex={0}>
                  <Coloured>{item.output ?? '(no output)'}</Coloured>
                </pre>
              )}
            </>
          )}
        </Folded>
      );
    case 'plan':
      return (
        <Folded
          kind="plan"
          title={pluralize(item.entries.length + (item.omittedEntries ?? 0), 'step')}
          state={
            !item.omittedEntries && item.entries.every(({ status }) => status === 'completed')
              ? 'completed'
              : 'in_progress'
          }
        >
          {() => (
            <>
              <pre tabIndex={0}>
                {item.entries
                  .map(({ status, content }) => `${status.replace('_', ' ')}: ${content}`)
                  .join('\n')}
              </pre>
              <LeftOut count={item.omittedEntries} noun="step" />
            </>
          )}
        </Folded>
      );
    case 'permission':
      return (
        <Folded kind="permission" title={item.title} state={item.answer} by={item.by}>
          {() =>
            item.kind === 'edit' && item.detail ? (
              <Patch text={item.detail} />
            ) : (
              <pre tabIndex={0}>{item.detail ?? item.title}</pre>
            )
          }
        </Folded>
      );
    case 'omitted':
      return <LeftOut count={item.count} noun="more step" />;
  }
});

export const Activity = ({ items = [] }: { items?: ActivityItem[] }): ReactNode =>
  items.length > 0 && (
    <div className="activity">
      {items.map((item) => (
        <Item key={item.id} item={item} />
      ))}
    </div>
  );
