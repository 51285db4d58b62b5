import type { ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { ExternalLink } from '../components/links';
import { webUrl } from '../format';

const linkTo = (url: unknown, label: ReactNode): ReactNode =>
  webUrl(url) ? <ExternalLink url={url}>{label}</ExternalLink> : label;

/** Loading an image would tell its host what the address holds, so an image becomes a link. */
const COMPONENTS: Components = {
  a: ({ href, children }) => linkTo(href, children),
  img: ({ src, alt }) => linkTo(src, `Image: ${alt || 'no description'}`),
};
const PLUGINS = [remarkGfm];

/** The library shows HTML in the text as text. */
export function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown components={COMPONENTS} remarkPlugins={PLUGINS}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
