import type { Facts } from '../support/pin';
import type { Site } from '../support/site';

async function scrape({ connection: { url, token } }: Site): Promise<string> {
  return (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
}

/** The type and the labels of each of landq's own metrics. */
export async function readMetrics(site: Site): Promise<Facts> {
  const text = await scrape(site);
  const facts: Facts = {};
  for (const [, name = '', type] of text.matchAll(/^# TYPE (landq_\w+) (\w+)$/gm)) {
    const sample = new RegExp(`^${name}(?:_bucket)?\\{(.*)\\}`, 'm').exec(text)?.[1] ?? '';
    const labels = [...sample.matchAll(/(\w+)="/g)].map(([, label]) => [label, true]);
    facts[name] = { type, labels: Object.fromEntries(labels) as Facts };
  }
  return facts;
}

/** The values of the gauges that depend only on what is stored. */
export async function readGauges(site: Site): Promise<Facts> {
  const samples = [...(await scrape(site)).matchAll(/^(landq_(?!\w*seconds)\S+) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, series, value]) => [series, Number(value)])) as Facts;
}
