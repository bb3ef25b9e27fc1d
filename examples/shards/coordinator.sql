-- For PostgreSQL. psql's variable `shards` lists the winnow servers, as in 10.0.0.1:9432,10.0.0.2:9432.
CREATE EXTENSION IF NOT EXISTS vector;
CREATE EXTENSION IF NOT EXISTS postgres_fdw;
CREATE TABLE items (id bigint NOT NULL, category int, embedding vector(:dimensions))
  PARTITION BY HASH (id);

-- `extensions` lets the order by distance reach a shard. LIMIT never does: PostgreSQL opens a cursor
-- and fetches what it needs, and under iterative_scan a shard searches only that far.
SELECT
  format($$CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
             host %L, port %L, dbname 'winnow', extensions 'vector', batch_size '100',
             options '-c hnsw.iterative_scan=strict_order')$$,
         'shard_' || n, split_part(address, ':', 1), split_part(address, ':', 2)),
  format($$CREATE USER MAPPING FOR CURRENT_USER SERVER %I OPTIONS (password_required 'false')$$,
         'shard_' || n),
  format($$CREATE FOREIGN TABLE %I PARTITION OF items FOR VALUES WITH (MODULUS %s, REMAINDER %s)
           SERVER %I OPTIONS (table_name 'items')$$,
         'items_' || n, count(*) OVER (), n - 1, 'shard_' || n)
FROM string_to_table(:'shards', ',') WITH ORDINALITY AS shard (address, n)
\gexec
