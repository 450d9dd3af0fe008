-- Widens the key "accounts.id" and the column "payments.account_id" while they are in use, and converts the key.
-- Run it with psql.  See "A large table, online" in docs/converting.md, and put in the names of your own tables.

-- Step 1: add a bigint twin of each column, and keep it up to date.
SET lock_timeout = '5s';
BEGIN;
LOCK TABLE payments, accounts;  -- in the order in which your writers lock them
ALTER TABLE accounts ADD new_id bigint, ADD CONSTRAINT filled CHECK (new_id IS NOT NULL) NOT VALID;
ALTER TABLE payments ADD new_id bigint, ADD CONSTRAINT filled CHECK (new_id IS NOT NULL) NOT VALID;
CREATE FUNCTION twin_account() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN NEW.new_id := NEW.id; RETURN NEW; END';
CREATE FUNCTION twin_payment() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN NEW.new_id := NEW.account_id; RETURN NEW; END';
CREATE TRIGGER twin BEFORE INSERT OR UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION twin_account();
CREATE TRIGGER twin BEFORE INSERT OR UPDATE ON payments FOR EACH ROW EXECUTE FUNCTION twin_payment();
COMMIT;

-- Step 2: fill the twins in batches, each in its own transaction.  Then prove that they are full, and index them.
RESET lock_timeout;
SELECT format('UPDATE accounts SET new_id = id WHERE id BETWEEN %s AND %s', min(id), max(id))
FROM (SELECT id, row_number() OVER (ORDER BY id) / 10000 AS batch FROM accounts) numbered GROUP BY batch \gexec
SELECT format('UPDATE payments SET new_id = account_id WHERE id BETWEEN %s AND %s', min(id), max(id))
FROM (SELECT id, row_number() OVER (ORDER BY id) / 10000 AS batch FROM payments) numbered GROUP BY batch \gexec

ALTER TABLE accounts VALIDATE CONSTRAINT filled;
ALTER TABLE payments VALIDATE CONSTRAINT filled;
CREATE UNIQUE INDEX CONCURRENTLY accounts_new_key ON accounts (new_id);
CREATE INDEX CONCURRENTLY ON payments (new_id);

-- Step 3: put the twins in place of the old columns, and convert.
SET lock_timeout = '5s';
BEGIN;
DROP VIEW payers;
LOCK TABLE payments, accounts;
DROP FUNCTION twin_account, twin_payment CASCADE;
ALTER TABLE payments DROP account_id, ALTER new_id SET NOT NULL;
ALTER TABLE accounts DROP id, ALTER new_id SET NOT NULL;
ALTER TABLE payments DROP CONSTRAINT filled;
ALTER TABLE accounts DROP CONSTRAINT filled;
ALTER TABLE payments RENAME new_id TO account_id;
ALTER TABLE accounts RENAME new_id TO id;
ALTER TABLE accounts ADD CONSTRAINT accounts_pkey PRIMARY KEY USING INDEX accounts_new_key;
ALTER TABLE payments ADD FOREIGN KEY (account_id) REFERENCES accounts NOT VALID;
CREATE VIEW payers AS SELECT p.id, account_id, name FROM payments p JOIN accounts a ON a.id = account_id;
SELECT snowflake_convert('accounts', 'id');  -- with force => true, if the dry run needed it
COMMIT;

ALTER TABLE payments VALIDATE CONSTRAINT payments_account_id_fkey;
ANALYZE accounts, payments;
