# Queries for Prometheus's postgres_exporter: see operations.md.
snowflake_check:
  query: >
    SELECT current_database() AS datname,
           count(*) FILTER (WHERE severity = 'error') AS errors,
           count(*) FILTER (WHERE severity = 'warning') AS warnings
    FROM snowflake_check()
  metrics:
    - datname: {usage: LABEL, description: The database}
    - errors: {usage: GAUGE, description: Problems that make inserts fail}
    - warnings: {usage: GAUGE, description: Problems that may lead to failures or duplicates}

snowflake_status:
  master: true
  query: >
    SELECT ids_issued, waits, refusals, mark_writes, extract(epoch FROM drift)::float8 AS drift_seconds
    FROM snowflake_status
  metrics:
    - ids_issued: {usage: COUNTER, description: Ids issued}
    - waits: {usage: COUNTER, description: Calls that slept for the clock or a lease}
    - refusals: {usage: COUNTER, description: Calls that failed}
    - mark_writes: {usage: COUNTER, description: Syncs of the mark file}
    - drift_seconds: {usage: GAUGE, description: How far ids are ahead of the clock}
