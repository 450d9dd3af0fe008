-- A schema with every kind of thing that a conversion must carry over.
CREATE ROLE clerk;
CREATE ROLE analyst;
CREATE ROLE manager IN ROLE analyst;
GRANT CREATE ON DATABASE postgres TO manager;
GRANT CREATE ON TABLESPACE elsewhere TO PUBLIC;
SET ROLE manager;
CREATE SCHEMA shop;
CREATE SCHEMA "Odd reports";
GRANT ALL ON SCHEMA shop, "Odd reports" TO analyst;
SET search_path = shop;

CREATE TABLE customers (id serial PRIMARY KEY, name text, referrer int REFERENCES customers);
CREATE SEQUENCE product_numbers;
CREATE TABLE products (id int PRIMARY KEY DEFAULT nextval('product_numbers'), price numeric);
CREATE TABLE orders (id int PRIMARY KEY GENERATED ALWAYS AS IDENTITY, customer_id smallint REFERENCES customers);
CREATE TABLE lines (n serial, order_id int REFERENCES orders, product_id int REFERENCES products, PRIMARY KEY (order_id, n));
CREATE TABLE payments (order_id int, customer_id int REFERENCES customers, day date) PARTITION BY RANGE (day);
CREATE TABLE payments_rest PARTITION OF payments (FOREIGN KEY (order_id) REFERENCES orders) DEFAULT;
CREATE TABLE big (id bigserial PRIMARY KEY);
CREATE TABLE codes (id int PRIMARY KEY);
CREATE TABLE "Odd reports".notes (id serial PRIMARY KEY, order_id int REFERENCES orders ON DELETE CASCADE);
CREATE INDEX ON orders (customer_id) WHERE customer_id IS NOT NULL;
COMMENT ON COLUMN orders.id IS 'the key';

INSERT INTO customers (name) VALUES ('Ada'), ('Grace');
INSERT INTO products (price) VALUES (3), (5);
INSERT INTO orders (customer_id) VALUES (1), (2), (2);
INSERT INTO lines (order_id, product_id) VALUES (1, 1), (2, 2), (3, 2);
INSERT INTO payments VALUES (1, 1, '2026-01-01');

CREATE VIEW people WITH (security_barrier) AS SELECT id, name FROM customers WHERE name <> ';' WITH CASCADED CHECK OPTION;
ALTER VIEW people ALTER name SET DEFAULT 'it''s';
COMMENT ON VIEW people IS E'two\nlines; it''s';
COMMENT ON COLUMN people.id IS 'who';
GRANT SELECT, INSERT ON people TO clerk WITH GRANT OPTION;
GRANT SELECT (name), UPDATE (name) ON people TO PUBLIC;
REVOKE DELETE ON people FROM manager;

CREATE VIEW spending WITH (security_invoker) AS
	SELECT c.id, c.name, sum(price) AS total
	FROM customers c JOIN orders o ON customer_id = c.id JOIN lines ON order_id = o.id JOIN products p ON p.id = product_id
	GROUP BY c.id;
ALTER VIEW spending RENAME total TO "Total ""spent""";
CREATE FUNCTION ignore() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER quiet INSTEAD OF DELETE ON spending FOR EACH ROW EXECUTE FUNCTION ignore();
COMMENT ON TRIGGER quiet ON spending IS 'deletes nothing';
CREATE VIEW paid AS SELECT * FROM payments;
CREATE VIEW untouched AS SELECT price FROM products;
CREATE RECURSIVE VIEW referrals (id) AS SELECT id FROM customers UNION SELECT c.id FROM customers c, referrals r WHERE referrer = r.id;

CREATE MATERIALIZED VIEW "Odd reports".totals WITH (fillfactor = 70, toast.autovacuum_enabled = off) TABLESPACE elsewhere AS
	TABLE spending;
ALTER MATERIALIZED VIEW "Odd reports".totals ALTER name SET STORAGE EXTERNAL, ALTER name SET COMPRESSION pglz,
	ALTER id SET STATISTICS 50, ALTER id SET (n_distinct = -1);
CREATE UNIQUE INDEX by_id ON "Odd reports".totals (id) WITH (fillfactor = 80) TABLESPACE elsewhere;
CREATE INDEX by_name ON "Odd reports".totals (lower(name)) WHERE name <> '';
ALTER INDEX "Odd reports".by_name ALTER 1 SET STATISTICS 20;
ALTER MATERIALIZED VIEW "Odd reports".totals CLUSTER ON by_id;
COMMENT ON INDEX "Odd reports".by_id IS 'for concurrent refreshes';
COMMENT ON MATERIALIZED VIEW "Odd reports".totals IS 'nightly';
CREATE MATERIALIZED VIEW "Odd reports".unfilled AS TABLE paid WITH NO DATA;
CREATE VIEW "Odd reports".best AS SELECT name FROM "Odd reports".totals JOIN people USING (id, name) ORDER BY 1 LIMIT 1;
ALTER VIEW "Odd reports".best OWNER TO analyst;
GRANT SELECT ON "Odd reports".totals, people TO analyst;
CREATE RULE upward AS ON UPDATE TO spending DO INSTEAD SELECT name FROM "Odd reports".best;
COMMENT ON RULE upward ON spending IS 'uses a view that uses this one';

-- These came later, and must not land on the views that are created again.
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO clerk;
ALTER DEFAULT PRIVILEGES IN SCHEMA "Odd reports" GRANT UPDATE ON TABLES TO PUBLIC;
