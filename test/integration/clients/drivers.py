"""What psycopg and asyncpg make of a snowflake_id."""

import asyncio

import asyncpg
import psycopg

QUERY = "SELECT 5::snowflake_id"

with psycopg.connect() as connection:
    print("psycopg", type(connection.execute(QUERY).fetchone()[0]).__name__)
    print("psycopg_binary", type(connection.execute(QUERY, binary=True).fetchone()[0]).__name__)
    print("psycopg_cast", connection.execute(QUERY + "::bigint", binary=True).fetchone()[0])


async def main():
    connection = await asyncpg.connect()
    print("asyncpg", type(await connection.fetchval(QUERY)).__name__)
    try:
        await connection.fetchval("SELECT $1::snowflake_id", 5)
    except asyncpg.DataError:
        print("asyncpg_int refused")
    await connection.set_type_codec("snowflake_id", encoder=str, decoder=int)
    print("asyncpg_codec", await connection.fetchval("SELECT $1::snowflake_id", 5) + 1)
    await connection.close()


asyncio.run(main())
