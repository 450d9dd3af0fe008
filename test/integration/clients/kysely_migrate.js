// Applies migration.js with Kysely's migrator.
import { Kysely, PostgresDialect } from 'kysely';
import { Migrator } from 'kysely/migration';
import pg from 'pg';
import * as orders from './migration.js';

const db = new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool() }) });
const { error, results } = await new Migrator({ db, provider: { getMigrations: async () => ({ orders }) } }).migrateToLatest();
if (error) throw error;
console.log('applied', results.length);
await db.destroy();
