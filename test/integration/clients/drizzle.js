// Runs beside schema.js, which is the manual's declaration.
import { eq, inArray } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { anHourAgo, check, pool, reportPlan } from './checks.js';
import * as schema from './schema.js';

const { createdSince, items, orders } = schema;
const db = drizzle(pool, { schema });
const recent = db.select().from(orders).where(createdSince(orders, anHourAgo));

await check({
  createdAt: (order) => order.createdAt,
  createFixtures: (ids) => db.insert(orders).values(ids.map((id) => ({ id }))).returning(),
  createOrder: async () => (await db.insert(orders).values({}).returning())[0],
  createItems: (orderId, numbers) => db.insert(items).values(numbers.map((n) => ({ orderId, n }))).returning(),
  nestedItems: async (id) => (await db.query.orders.findFirst({ where: eq(orders.id, id), with: { items: true } })).items,
  deleteItems: (ids) => db.delete(items).where(inArray(items.id, ids)),
  recentOrders: () => recent,
});
await reportPlan(recent.toSQL().sql, recent.toSQL().params);
await pool.end();
