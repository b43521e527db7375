-- The three claims tables, from `members` and from `delivered`, which is `paid_claims` or a part of it.
-- A part of it may number its lines, with `lines_before`.
CREATE VIEW feed_eligibility AS
SELECT
    person.* EXCLUDE (n, birth_date, death_flag),
    member,
    sex AS gender,
    month_at(first_month, joined) - 400 - draw(key, 'age', 20 * 365)
        - 365 * IF(payer_type = 'medicare', IF(is_disabled, 40, 65), draw(key, 'years', 43)) AS birth_date,
    death_date,
    (death_date IS NOT NULL)::INTEGER AS death_flag,
    id('M', member) AS member_id,
    id('M', member) AS subscriber_id,
    'self' AS subscriber_relation,
    month_at(first_month, joined) AS enrollment_start_date,
    IF(last_month = months - 1 AND death_date IS NULL, open_end, month_at(first_month, last_month + 1) - 1) AS enrollment_end_date,
    payer,
    payer_type,
    plan,
    IF(payer_type = 'medicare', IF(is_disabled, '1', '0'), NULL) AS original_reason_entitlement_code,
    IF(payer_type = 'medicare', IF(is_disabled, '20', '10'), NULL) AS medicare_status_code,
    0 AS hospice_flag,
    'eligibility.csv' AS file_name,
    cutoff + 1 AS file_date,
    data_source
FROM members JOIN people((SELECT max(member) + 1 FROM members)) AS person ON person.n = member;

CREATE VIEW feed_medical_claim AS
WITH lines AS (
    SELECT
        *,
        hash(claim_key, line) AS line_key,
        kind NOT IN ('visit', 'therapy') AS institutional,
        kind = 'inpatient' AS inpatient,
        kind IN ('therapy', 'dialysis') AS repeats,
        started < DATE '2015-10-01' AS icd_9,
        round(sign * price * CASE WHEN repeats THEN 1 WHEN inpatient THEN (line = 1)::INTEGER ELSE 0.4 + 1.2 * chance(line_key, 'share') END, 2) AS allowed
    FROM (SELECT *, unnest(range(1, line_count + 1)) AS line FROM delivered WHERE kind <> 'fill') JOIN feeds USING (feed)
)
SELECT
    lines_before,
    'C' || claim AS claim_id,
    line AS claim_line_number,
    IF(institutional, 'institutional', 'professional') AS claim_type,
    id('P', member) AS person_id,
    id('M', member) AS member_id,
    payer,
    plan,
    started AS claim_start_date,
    ended AS claim_end_date,
    started AS claim_line_start_date,
    ended AS claim_line_end_date,
    IF(inpatient, started, NULL) AS admission_date,
    IF(inpatient, ended, NULL) AS discharge_date,
    IF(inpatient, '1', NULL) AS admit_source_code,
    IF(inpatient, '1', NULL) AS admit_type_code,
    IF(institutional, '01', NULL) AS discharge_disposition_code,
    IF(institutional, NULL, pick(claim_key, 'place', ['11', '22', '23'])) AS place_of_service_code,
    CASE kind WHEN 'inpatient' THEN '111' WHEN 'outpatient' THEN '131' WHEN 'dialysis' THEN '721' END AS bill_type_code,
    IF(inpatient, 'ms-drg', NULL) AS drg_code_type,
    IF(inpatient, pick(claim_key, 'drg', ['291', '470', '871']), NULL) AS drg_code,
    CASE WHEN kind = 'dialysis' THEN '0821' WHEN institutional THEN pick(line_key, 'revenue', ['0120', '0250', '0450']) END AS revenue_center_code,
    1 AS service_unit_quantity,
    CASE kind WHEN 'therapy' THEN 'G0283' WHEN 'dialysis' THEN 'G0257' ELSE pick(line_key, 'hcpcs', ['G0008', IF(payer_type = 'medicare', 'G0439', 'G0444'), 'G0463', 'J1100', 'G0101', 'G0202']) END AS hcpcs_code,
    clinician_npi(IF(repeats, member, claim // 2)) AS rendering_npi,
    facility_npi(IF(repeats, member, claim // 2)) AS billing_npi,
    IF(institutional, billing_npi, NULL) AS facility_npi,
    paid_date,
    IF(is_deductible OR (NOT (repeats OR inpatient) AND draw(line_key, 'denied', 16) = 0), 0, round(allowed * 0.8, 2)) AS paid_amount,
    allowed AS allowed_amount,
    round(allowed * 2.5, 2) AS charge_amount,
    round(allowed * 0.2, 2) AS coinsurance_amount,
    IF(icd_9, 'icd-9-cm', 'icd-10-cm') AS diagnosis_code_type,
    diagnosis(claim_key, 'first', icd_9) AS diagnosis_code_1,
    IF(claim_key % 2 = 0, diagnosis(claim_key, 'next', icd_9), NULL) AS diagnosis_code_2,
    IF(claim_key % 4 = 0, diagnosis(claim_key, 'third', icd_9), NULL) AS diagnosis_code_3,
    IF(claim_key % 8 = 0, diagnosis(claim_key, 'other', icd_9), NULL) AS diagnosis_code_4,
    IF(inpatient, 'Y', NULL) AS diagnosis_poa_1,
    IF(inpatient, IF(icd_9, 'icd-9-pcs', 'icd-10-pcs'), NULL) AS procedure_code_type,
    IF(inpatient, IF(icd_9, '8154', '0SRC0J9'), NULL) AS procedure_code_1,
    IF(inpatient, started, NULL) AS procedure_date_1,
    1 AS in_network_flag,
    'medical.csv' AS file_name,
    cutoff + 1 AS file_date,
    loaded_at() AS ingest_datetime,
    data_source
FROM lines;

CREATE VIEW feed_pharmacy_claim AS
SELECT
    'R' || claim AS claim_id,
    1 AS claim_line_number,
    id('P', member) AS person_id,
    id('M', member) AS member_id,
    payer,
    plan,
    clinician_npi(claim // 2) AS prescribing_provider_npi,
    facility_npi(claim // 2) AS dispensing_provider_npi,
    started AS dispensing_date,
    pick(claim_key, 'drug', drugs()) AS ndc_code,
    pick(claim_key, 'supply', [30, 60, 90]) AS quantity,
    quantity AS days_supply,
    draw(claim_key, 'refills', 4) AS refills,
    paid_date,
    round(sign * price * 0.9, 2) AS paid_amount,
    round(sign * price, 2) AS allowed_amount,
    1 AS in_network_flag,
    'pharmacy.csv' AS file_name,
    cutoff + 1 AS file_date,
    loaded_at() AS ingest_datetime,
    data_source
FROM delivered JOIN feeds USING (feed)
WHERE kind = 'fill';
