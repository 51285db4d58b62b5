import { Children, type CSSProperties, type ReactNode } from 'react';
import { runsIn } from './colour-codes';

const colouredText = (text: string): ReactNode =>
  runsIn(text).map(({ text: run, colour, isBold }, index) =>
    colour || isBold ? (
      <span
        key={index}
        className={colour && 'coloured'}
        style={{ '--colour': colour, fontWeight: isBold ? 650 : undefined } as CSSProperties}
      >
        {run}
      </span>
    ) : (
      run
    ),
  );

/** Shows the colour codes in its texts as colours. */
export const Coloured = ({ children }: { children?: ReactNode }): ReactNode =>
  Children.map(children, (child) => (typeof child === 'string' ? colouredText(child) : child));
