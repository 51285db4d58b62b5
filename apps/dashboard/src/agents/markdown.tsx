import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { ExternalLink } from '../components/links';
import { webUrl } from '../format';
import { Coloured } from './coloured';
import type { Sections } from './sections';

const linkTo = (url: unknown, label: ReactNode): ReactNode =>
  webUrl(url) ? <ExternalLink url={url}>{label}</ExternalLink> : label;

/** Loading an image would tell its host what the address holds, so an image becomes a link. */
const COMPONENTS: Components = {
  a: ({ href, children }) => linkTo(href, children),
  img: ({ src, alt }) => linkTo(src, `Image: ${alt || 'no description'}`),
  p: ({ children }) => (
    <p>
      <Coloured>{children}</Coloured>
    </p>
  ),
  code: ({ children }) => (
    <code>
      <Coloured>{children}</Coloured>
    </code>
  ),
  li: ({ children, id, className }) => (
    <li id={id} className={className}>
      <Coloured>{children}</Coloured>
    </li>
  ),
  td: ({ children, style }) => (
    <td style={style}>
      <div>
        <Coloured>{children}</Coloured>
      </div>
    </td>
  ),
};
const PLUGINS = [remarkGfm];

/** The library shows HTML in the text as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown components={COMPONENTS} remarkPlugins={PLUGINS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});

const Settled = memo(function Settled({ sections }: { sections: string[] }): ReactNode {
  return (
    <div>
      {sections.map((text, index) => (
        <Markdown key={index} text={text} />
      ))}
    </div>
  );
});

export const GrowingMarkdown = ({ text: { settled, open } }: { text: Sections }): ReactNode => (
  <div className="growing">
    <Settled sections={settled} />
    <Markdown text={open} />
  </div>
);
