// node prisma8.js URL: runs beside schema.prisma and ids.js, which are from the manual.
import { defineConfig } from '@prisma/orm-postgres/config';
import { createPostgresControlClient } from '@prisma/orm-postgres/control';
import postgres from '@prisma/orm-postgres/runtime';
import { contractFromJson } from '@prisma/orm-postgres/static';
import { anHourAgo, check, pool } from './checks.js';
import { createdAt, firstIdAt } from './ids.js';

const url = process.argv[2];
const control = createPostgresControlClient({ connection: url });
const emitted = await control.emit({ contractConfig: defineConfig({ contract: `${process.cwd()}/schema.prisma` }).contract });
const contract = JSON.parse(emitted.value.contractJson);
const invocation = { cwd: process.cwd(), dbGiven: true };
const options = { contract, invocation, migrationsDir: 'migrations', mode: 'apply', answerQuestions: async () => [] };
const update = async () => (await control.dbUpdate(options)).assertOk();
console.log('created', String((await update()).plan.operations.length > 0));
console.log('pending', (await update()).plan.operations.length);
console.log('differences', (await control.schemaVerify({ contract })).schema.issues.length);
await control.close();

const db = postgres({ contract: contractFromJson(contract), url });
const { Item, Order } = db.orm.public;

await check({
  createdAt: (order) => createdAt(order.id),
  createFixtures: (ids) => Order.createAll(ids.map((id) => ({ id: BigInt(id) }))),
  createOrder: () => Order.create({}),
  createItems: (orderId, numbers) => Item.createAll(numbers.map((n) => ({ orderId, n }))),
  nestedItems: async (id) => (await Order.where({ id }).include('items').first()).items,
  deleteItems: (ids) => Item.where((item) => item.id.in(ids)).deleteAll(),
  recentOrders: () => Order.where((order) => order.id.gte(firstIdAt(anHourAgo))).all(),
});
await db.close();
await pool.end();
