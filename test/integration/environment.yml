# What the tests of clients, and their linters, need from conda-forge.  Prisma needs a newer Node.js than Debian's.
channels:
  - conda-forge
dependencies:
  - python>=3.12
  - django=6.0
  - sqlalchemy=2.1
  - alembic
  - psycopg>=3.2
  - asyncpg
  - nodejs=22
  - ruff
