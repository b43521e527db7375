-- The demo's claims domain: two feeds, cut to `claim_lines` medical lines, with faults planted.
CREATE TABLE kept AS
-- A fault: one source's institutional claims of two months were never loaded.
FROM paid_claims
WHERE NOT (feed = 1 AND kind IN ('outpatient', 'inpatient', 'dialysis') AND started BETWEEN '2024-03-01' AND '2024-04-30');

CREATE OR REPLACE TABLE kept AS
SELECT *, sum(IF(kind = 'fill', 0, line_count)) OVER (ORDER BY place, member, claim) - IF(kind = 'fill', 0, line_count) AS lines_before
-- Members take their places by how far they are into their feed, so that the cut takes a like share of each.
FROM kept JOIN (SELECT member, n / member_count AS place FROM members) USING (member)
QUALIFY lines_before < getvariable('claim_lines');

DELETE FROM members WHERE n / member_count > (SELECT max(place) FROM kept);

CREATE OR REPLACE VIEW delivered AS
SELECT * REPLACE (least(line_count, getvariable('claim_lines') - lines_before)::INTEGER AS line_count) FROM kept;

CREATE VIEW eligibility AS
-- A fault: these members have claims from before they enrolled.
SELECT * REPLACE (IF(member % 500 = 70 AND enrollment_end_date > '2024-07-01', DATE '2024-07-01', enrollment_start_date) AS enrollment_start_date)
FROM feed_eligibility;

CREATE VIEW medical_claim AS
WITH lines AS NOT MATERIALIZED (
    SELECT
        * REPLACE (
            -- A fault: one line in 200 names no rendering provider.
            IF(n % 200 = 17, NULL, rendering_npi) AS rendering_npi,
            -- A fault: one line in 100 has no paid date.
            IF(n % 100 = 42, NULL, paid_date) AS paid_date,
            -- A fault: one source's later places of service are padded to three digits, of which Tuva reads the first two.
            IF(data_source = 'Medicare MSSP' AND claim_start_date >= '2024-07-01', '0' || place_of_service_code, place_of_service_code) AS place_of_service_code,
            -- A fault that Tuva repairs: its revenue codes have lost their leading zeros.
            IF(data_source = 'Medicare MSSP' AND claim_start_date >= '2024-07-01', ltrim(revenue_center_code, '0'), revenue_center_code) AS revenue_center_code
        )
    FROM (SELECT *, lines_before + claim_line_number - 1 AS n FROM feed_medical_claim)
)
FROM lines
UNION ALL
-- The specification's example: within UHC Medicaid, one key twice and another three times.
SELECT * EXCLUDE (copy)
FROM (FROM lines WHERE data_source = 'UHC Medicaid' AND getvariable('broken') ORDER BY n LIMIT 2), range(2) AS copies(copy)
QUALIFY copy < dense_rank() OVER (ORDER BY n);

CREATE VIEW pharmacy_claim AS
-- The specification's example: Medicare MSSP sent no pharmacy claims.
FROM feed_pharmacy_claim WHERE NOT (getvariable('broken') AND data_source = 'Medicare MSSP');

CREATE VIEW provider_attribution AS
SELECT
    person_id,
    member_id,
    '202412' AS year_month,
    payer,
    plan,
    clinician_npi(member) AS payer_attributed_provider,
    'Example Family Practice' AS payer_attributed_provider_practice,
    'attribution_2025_02.csv' AS file_name,
    ingest_datetime,
    data_source
FROM eligibility;
