import { migrations } from '@landq/storage';
import type { Facts } from '../support/pin';

export const readMigrations = (): Facts =>
  Object.fromEntries(
    migrations.map(({ version, name, statements }) => [
      `${version} ${name}`,
      statements.map((statement) => statement.replace(/\s+/g, ' ')),
    ]),
  );
