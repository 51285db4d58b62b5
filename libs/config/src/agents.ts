import { section } from './values';

export const Agents = section({});
