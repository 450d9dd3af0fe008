// node prisma8.js URL: runs beside schema.prisma, which has the manual's declaration.
import { defineConfig } from '@prisma/orm-postgres/config';
import { createPostgresControlClient } from '@prisma/orm-postgres/control';
import postgres from '@prisma/orm-postgres/runtime';
import { contractFromJson } from '@prisma/orm-postgres/static';

const url = process.argv[2];
const control = createPostgresControlClient({ connection: url });
const emitted = await control.emit({ contractConfig: defineConfig({ contract: `${process.cwd()}/schema.prisma` }).contract });
const contract = JSON.parse(emitted.value.contractJson);
const invocation = { cwd: process.cwd(), dbGiven: true };
console.log('created', String((await control.dbInit({ contract, invocation, migrationsDir: 'migrations', mode: 'apply' })).ok));
console.log('pending', (await control.schemaVerify({ contract })).schema.issues.length);
await control.close();

const db = postgres({ contract: contractFromJson(contract), url });
const { Item, Order } = db.orm.public;
await Order.create({ id: 1n });
console.log('fixtures', (await Order.where({ id: 1n }).all()).length);

const order = await Order.create({});
console.log('single', (await Order.where({ id: order.id }).all()).length);

const made = await Item.createAll(Array(100).fill({ orderId: order.id }));
console.log('bulk', (await Item.where((item) => item.id.in(made.map(({ id }) => id))).all()).length);
await db.close();
