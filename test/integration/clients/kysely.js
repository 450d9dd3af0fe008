// Runs beside ids.js, which is the manual's parser and condition.
import { Kysely, PostgresDialect } from 'kysely';
import { jsonArrayFrom } from 'kysely/helpers/postgres';
import { anHourAgo, check, pool, reportPlan } from './checks.js';
import { createdSince } from './ids.js';

const db = new Kysely({ dialect: new PostgresDialect({ pool }) });
const recent = db.selectFrom('orders').selectAll().where(createdSince('orders', anHourAgo));

await check({
  createdAt: (order) => order.created_at,
  createFixtures: (ids) => db.insertInto('orders').values(ids.map((id) => ({ id }))).returningAll().execute(),
  createOrder: () => db.insertInto('orders').defaultValues().returningAll().executeTakeFirst(),
  createItems: (id, numbers) => db.insertInto('items').values(numbers.map((n) => ({ order_id: id, n }))).returningAll().execute(),
  async nestedItems(id) {
    const order = await db.selectFrom('orders').where('id', '=', id)
      .select((eb) => ['id', jsonArrayFrom(eb.selectFrom('items').selectAll().whereRef('order_id', '=', 'orders.id')).as('items')])
      .executeTakeFirst();
    console.log('same_type', String(order.items[0].order_id === order.id));
    return order.items;
  },
  deleteItems: (ids) => db.deleteFrom('items').where('id', 'in', ids).execute(),
  recentOrders: () => recent.execute(),
});
await reportPlan(recent.compile().sql, [...recent.compile().parameters]);
console.log('large', await pool.query('SELECT 9007199254740993 AS id').then(({ rows }) => typeof rows[0].id, (error) => error.name));
await db.destroy();
