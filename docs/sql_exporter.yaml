# A configuration for prometheus-sql-exporter: see operations.md.
jobs:
  - name: snowflake
    interval: 30s
    connections:
      - postgres://exporter@localhost/app?sslmode=disable
    queries:
      - name: snowflake_check
        help: The number of problems that snowflake_check() reports
        values: [errors, warnings]
        query: >
          SELECT count(*) FILTER (WHERE severity = 'error') AS errors,
                 count(*) FILTER (WHERE severity = 'warning') AS warnings
          FROM snowflake_check()
      - name: snowflake_status
        help: The generator's counters, and how far ids are ahead of the clock
        values: [ids_issued, waits, refusals, mark_writes, drift_seconds]
        query: >
          SELECT ids_issued, waits, refusals, mark_writes, extract(epoch FROM drift)::float8 AS drift_seconds
          FROM snowflake_status
