-- Books `moves` in the order of their times, so that a story's entries lie among the others.
CREATE TEMP TABLE numbered ON COMMIT DROP AS
SELECT nextval('entries_id_seq') AS id, * FROM (SELECT * FROM moves WHERE booked IS NOT NULL ORDER BY at) AS sorted;

INSERT INTO entries (id, idempotency_key, description, booked_at) OVERRIDING SYSTEM VALUE
SELECT id, key, description, at FROM numbered;

INSERT INTO postings (entry, account, amount)
SELECT id, account, amount
FROM numbered, LATERAL (VALUES (contra, -booked), ('current-' || customer, booked)) AS sides (account, amount);

UPDATE accounts SET balance = balance + moved
FROM (
    SELECT 'current-' || customer, sum(booked) FROM numbered GROUP BY customer
    UNION ALL SELECT contra, -sum(booked) FROM numbered GROUP BY contra
) AS sums (account, moved)
WHERE id = account;
