import { UserError } from '@landq/faults';
import { z } from 'zod';

const Port = z.coerce.number('must be a port number').int().min(0).max(65_535, 'must be a port number');

const Environment = z.object({
  LANDQ_MYSQL_URL: z.string().optional(),
  LANDQ_REDIS_URL: z.string().optional(),
  LANDQ_CONFIG: z.string().default('landq.yaml'),
  LANDQ_DATA_DIR: z.string().default('.landq'),
  // TMPDIR is not the default, since it may be inside a folder of the user's.
  LANDQ_WORK_DIR: z.string().optional(),
  LANDQ_SETUP_CACHE_MB: z.coerce.number('must be a number of megabytes').int().min(0).default(10_240),
  LANDQ_HOST: z.string().default('127.0.0.1'),
  LANDQ_PORT: Port.default(7420),
  LANDQ_HEALTH_PORT: Port.optional(),
  LANDQ_GATEWAY_URL: z.url({ protocol: /^https?$/, error: 'must begin with http:// or https://' }).optional(),
  LANDQ_TOKEN: z.string().trim().optional(),
  LANDQ_LOG_LEVEL: z.enum(['trace', 'debug', 'info', 'warn', 'error', 'silent']).default('info'),
  LANDQ_SWEEP_MS: z.coerce.number('must be a number of milliseconds').int().min(0).default(2_000),
});

export interface Settings {
  mysqlUrl?: string;
  redisUrl?: string;
  configFile: string;
  dataDir: string;
  /** The folder under which checkouts are made. */
  workDir: string;
  /** The folder under which agents' clones are kept. They hold unsubmitted work, which must survive a reboot. */
  agentDir: string;
  setupCacheMb: number;
  host: string;
  port: number;
  /** The port on which a worker with no gateway in its process serves its health and metrics. */
  healthPort?: number;
  /** Where the pods of jobs reach the gateway. */
  gatewayUrl?: string;
  token?: string;
  logLevel: string;
  sweepMs: number;
}

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  // Compose files and shells pass an unset variable on as an empty one.
  const parsed = Environment.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new UserError('bad-setting', `${issue?.path.join()}: ${issue?.message}`);
  }
  const { data } = parsed;
  return {
    mysqlUrl: data.LANDQ_MYSQL_URL,
    redisUrl: data.LANDQ_REDIS_URL,
    configFile: data.LANDQ_CONFIG,
    dataDir: data.LANDQ_DATA_DIR,
    workDir: data.LANDQ_WORK_DIR ?? '/tmp',
    agentDir: data.LANDQ_WORK_DIR ?? '/var/tmp',
    setupCacheMb: data.LANDQ_SETUP_CACHE_MB,
    host: data.LANDQ_HOST,
    port: data.LANDQ_PORT,
    healthPort: data.LANDQ_HEALTH_PORT,
    gatewayUrl: data.LANDQ_GATEWAY_URL,
    token: data.LANDQ_TOKEN,
    logLevel: data.LANDQ_LOG_LEVEL,
    sweepMs: data.LANDQ_SWEEP_MS,
  };
}
