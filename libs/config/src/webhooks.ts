import { list, section, text } from './values';

export const Webhooks = list(section({ url: text('a URL') }), 'webhooks');
