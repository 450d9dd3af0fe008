// Does what "prisma db push" does, with the WebAssembly build of the same schema engine.  The
// command itself would download a native build.
import { readFileSync } from 'node:fs';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import { SchemaEngine } from '@prisma/schema-engine-wasm';
import pg from 'pg';

// The engine reads catalog columns of type "char", which the adapter does not know.
class Pool extends pg.Pool {
  async query(...parameters) {
    const result = await super.query(...parameters);
    for (const field of result.fields ?? []) {
      if (field.dataTypeID === pg.types.builtins.CHAR) field.dataTypeID = pg.types.builtins.TEXT;
    }
    return result;
  }
}

const pool = new Pool();
const path = 'schema.prisma';
const content = readFileSync(path, 'utf8');
const engine = await SchemaEngine.new({ datamodels: [[path, content]] }, () => {}, bindMigrationAwareSqlAdapterFactory(new PrismaPg(pool)));
const pushed = await engine.schemaPush({ schema: { files: [{ path, content }] }, filters: { externalTables: [], externalEnums: [] }, force: true });
console.log('changed', String(pushed.executedSteps > 0));
await pool.end();

// The engine leaves a timer of a minute behind.
process.exit();
