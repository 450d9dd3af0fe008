"""Becomes env.py of an Alembic project that writes its migrations from shop.py."""

from alembic import context
from shop import Base
from sqlalchemy import create_engine

with create_engine("postgresql+psycopg://").connect() as connection:
    context.configure(connection=connection, target_metadata=Base.metadata, compare_server_default=True)
    with context.begin_transaction():
        context.run_migrations()
