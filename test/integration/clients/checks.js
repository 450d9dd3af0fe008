// The same checks for every JavaScript client.  They compare what the client gives with what the
// database holds, which a separate connection reads as text.
import pg from 'pg';

export const pool = new pg.Pool();
export const anHourAgo = new Date(Date.now() - 3_600_000);

const value = async (text, values) => (await pool.query({ text, values, rowMode: 'array' })).rows[0][0];

// How many of these items have the id of the row with their n.
const withRightId = (items) => value(
  'SELECT count(*)::int FROM items JOIN unnest($1::bigint[], $2::int[]) given (id, n) USING (id, n)',
  [items.map((item) => String(item.id)), items.map((item) => item.n)]);

export async function reportPlan(query, parameters) {
  const { rows } = await pool.query(`EXPLAIN ${query}`, parameters);
  console.log('uses_key', String(rows.some((row) => /Index Cond: \(+id >= /.test(row['QUERY PLAN']))));
}

// Each function of the client does one thing through its library.
export async function check(client) {
  const fixtures = await client.createFixtures([1, 2, 3]);
  console.log('fixtures', fixtures.map((order) => String(client.createdAt(order))).join());

  const order = await client.createOrder();
  const stored = await value('SELECT ids.snowflake_timestamp($1, $2)', [String(order.id), order.id < 2 ** 53 ? 'js53' : 'standard']);
  console.log('created_at', String(stored > anHourAgo && +client.createdAt(order) === +stored));
  console.log('bulk', await withRightId(await client.createItems(order.id, [...Array(100).keys()])));

  const nested = await client.nestedItems(order.id);
  console.log('nested', await withRightId(nested));

  // Deleting the odd items by their nested ids must leave exactly the even ones.
  await client.deleteItems(nested.filter((item) => item.n % 2).map((item) => item.id));
  console.log('even_left', await value('SELECT count(*)::int FROM items WHERE n % 2 = 0'));
  console.log('odd_left', await value('SELECT count(*)::int FROM items WHERE n % 2 = 1'));

  console.log('recent', (await client.recentOrders()).length);
}
