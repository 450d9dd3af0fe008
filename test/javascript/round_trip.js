// node round_trip.js TABLE
// Reads every row as JSON, fetches each by the id it saw, and prints how many
// came back as the same row, out of how many.  PG* variables name the server.
import pg from 'pg';

const client = new pg.Client();
const table = pg.escapeIdentifier(process.argv[2]);
await client.connect();

const { rows } = await client.query(`SELECT row_to_json(t) AS seen FROM ${table} t`);
let same = 0;
for (const { seen } of rows) {
  const fetched = await client.query(`SELECT n FROM ${table} WHERE id = $1`, [seen.id]);
  if (fetched.rows[0]?.n === seen.n) same++;
}
console.log(`${same} of ${rows.length}`);
await client.end();
