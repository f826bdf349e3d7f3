-- The last 26 hours, at the live rates, as if nothing had ever gone wrong. `rates` and `merchants` are given.
CREATE FUNCTION pg_temp.moments(per_second float, until interval DEFAULT '0') RETURNS SETOF timestamptz
BEGIN ATOMIC
    SELECT now() + until - make_interval(secs => (n - random()) / per_second)
    FROM generate_series((extract(epoch FROM interval '26 hours' + until) * per_second)::integer, 1, -1) AS n;
END;

INSERT INTO records
SELECT at, 'authorisation', pg_temp.reference(), 1001 + floor(random() * 8000), name, pg_temp.order_id(),
       coalesce(nullif(price, 0), 250 + floor(random() * 8750)), currency, rate
FROM (
    SELECT at, floor(random() * (SELECT count(*) FROM merchants)) AS place
    FROM rates, pg_temp.moments(purchases) AS at OFFSET 0
) AS drawn JOIN merchants USING (place);

-- Another coffee, another fare.
INSERT INTO records
SELECT at + make_interval(secs => 1 + random() * 5), kind, pg_temp.reference(), customer, merchant,
       pg_temp.order_id(), amount, currency, rate
FROM records
WHERE at < now() - interval '10 seconds' AND random() < (SELECT repeats FROM rates)
  AND merchant IN (SELECT name FROM merchants WHERE price > 0);

INSERT INTO moves (at, key, description, customer, booked, due)
SELECT at + interval '12 milliseconds', reference, merchant, customer, -pence, -pence
FROM (
    SELECT records.*, round(amount * pence_a_unit) AS pence FROM records JOIN merchants ON name = merchant
) AS priced;

-- The n-th refund or reversal undoes the n-th purchase of those drawn, half an hour or more after it.
WITH undone AS (
    INSERT INTO records
    SELECT undo.at, CASE WHEN n % 4 = 0 THEN 'reversal' ELSE 'refund' END, pg_temp.reference(), customer, merchant,
           order_id, CASE WHEN n % 4 = 1 THEN amount / 2 ELSE amount END, currency, rate, reference
    FROM (
        SELECT at, row_number() OVER (ORDER BY at) AS n FROM rates, pg_temp.moments(refunds) AS at
        WHERE at > now() - interval '25 hours'
    ) AS undo JOIN (
        SELECT *, row_number() OVER (ORDER BY at) AS n FROM records
        WHERE currency = 'GBP' AND random() < (SELECT refunds * 1.4 / purchases FROM rates)
    ) AS bought USING (n)
    WHERE bought.at < undo.at - interval '30 minutes'
    RETURNING *
)
INSERT INTO moves (at, key, description, customer, booked, due)
SELECT least(at + make_interval(secs => random() * 2), now()), kind || ':' || reference,
       initcap(kind) || ': ' || merchant, customer, amount, amount
FROM undone;

WITH topped AS (
    INSERT INTO records (at, kind, reference, customer, amount)
    SELECT at, 'topup', pg_temp.reference(), pg_temp.anyone(), 1000 * (1 + floor(random() * 30))
    FROM rates, pg_temp.moments(topups) AS at
    RETURNING *
)
INSERT INTO moves (at, key, description, customer, booked, due)
SELECT least(at + make_interval(secs => random() * 2), now()), 'topup:' || reference, 'Top-up', customer,
       amount, amount
FROM topped;

-- These go on for as long as an incident can last.
WITH scheduled AS (
    INSERT INTO scheduled_payments (customer, payee, amount, due_at, paid_at)
    SELECT pg_temp.anyone(),
           (ARRAY['Borough Council', 'Northern Water', 'Brightspark Energy', 'Fenwick Lettings', 'Pulse Gyms',
                  'Harbour Insurance'])[1 + floor(random() * 6)],
           500 * (1 + floor(random() * 40)), at,
           CASE WHEN at < now() THEN least(at + make_interval(secs => random() * 2), now()) END
    FROM rates, pg_temp.moments(scheduled, '5 hours') AS at
    RETURNING *
)
INSERT INTO moves (at, key, description, customer, contra, booked, due)
SELECT coalesce(paid_at, due_at), 'scheduled:' || id, payee, customer, 'payments-out',
       CASE WHEN paid_at IS NOT NULL THEN -amount END, -amount
FROM scheduled;

WITH asked AS (
    INSERT INTO tickets (opened_at, customer, text, resolution)
    SELECT at, pg_temp.anyone(), text, CASE WHEN at < now() - interval '40 minutes' THEN resolution END
    FROM (
        SELECT at, 1 + floor(random() * 9) AS place FROM rates, pg_temp.moments(tickets) AS at OFFSET 0
    ) AS drawn JOIN (VALUES
        (1, 'I do not recognise a payment.', 'Went through it together. It was theirs after all.'),
        (2, 'My new card has not come.', 'Sent another. 10.00 GBP goodwill.'),
        (3, 'Why did my purchase abroad cost more than the rate I looked up?', 'Explained the conversion fee.'),
        (4, 'The shop says it refunded me. Where is it?', 'The merchant has not sent it yet.'),
        (5, 'I waited half an hour on the phone.', 'Apologised. 10.00 GBP goodwill.'),
        (6, 'How do I change my address?', 'Sent the help page.'),
        (7, 'My balance is lower than I thought.', 'Went through the statement. All in order.'),
        (8, 'The app logged me out.', 'Reinstalling fixed it.'),
        (9, 'Can I have a paper statement?', 'Ordered.')
    ) AS usual (place, text, resolution) USING (place)
    ORDER BY at
    RETURNING *
)
INSERT INTO moves (at, key, description, customer, contra, booked, due)
SELECT opened_at + make_interval(mins => 5, secs => random() * 1500), 'support:' || id, 'Ticket ' || id, customer,
       'goodwill', 1000, 1000
FROM asked WHERE resolution LIKE '%goodwill%';

-- For stories, which look things up in them.
ANALYZE moves, records;
