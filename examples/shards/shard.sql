-- For each winnow server. psql's variable `dimensions` is the length of the vectors.
CREATE EXTENSION IF NOT EXISTS vector;
CREATE TABLE items (id bigint PRIMARY KEY, category int, embedding vector(:dimensions));
CREATE INDEX ON items USING hnsw (embedding vector_l2_ops);
