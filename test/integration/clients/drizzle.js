// Runs beside schema.js, which is the manual's declaration.
import { eq, inArray } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import { items, orders } from './schema.js';

const db = drizzle(new pg.Pool());
await db.insert(orders).values({ id: 1n });
console.log('fixtures', await db.$count(orders, eq(orders.id, 1n)));

const [order] = await db.insert(orders).values({}).returning();
console.log('single', await db.$count(orders, eq(orders.id, order.id)));

const made = await db.insert(items).values(Array(100).fill({ orderId: order.id })).returning();
console.log('bulk', await db.$count(items, inArray(items.id, made.map((item) => item.id))));
console.log('typed', typeof (await db.$client.query('SELECT 5::ids.snowflake_id AS id')).rows[0].id);
await db.$client.end();
