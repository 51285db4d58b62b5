import { setTimeout as delay } from 'node:timers/promises';
import { collectDefaultMetrics, type Registry } from 'prom-client';

/** The event loop's lag has no value until it has been sampled twice. */
const FIRST_SAMPLES_MS = 50;

const started = new WeakMap<Registry, Promise<void>>();

/**
 * Returns the metrics as text. Node's own are collected from the first call on, since they wake the process a hundred
 * times a second, which is most of what an idle worker would cost.
 */
export async function renderMetrics(register: Registry): Promise<string> {
  if (!started.has(register)) {
    collectDefaultMetrics({ register });
    started.set(register, delay(FIRST_SAMPLES_MS));
  }
  await started.get(register);
  return register.metrics();
}
