# What is summed over each month, for the measures and for the kinds that are none. `facts.py` has the grains.
#
# A value is SQL on one unit of its grain. It reads the input's columns, inside an aggregate unless the unit is a row.
# A condition counts as 1 or 0. A name in braces is one of the `terms`.
terms:
  paid: COALESCE(SUM(paid_amount), 0)
  # Half a cent keeps a sum of floats that cancel from passing for a payment.
  is_paid: "{paid} > 0.005"
  is_negative: "{paid} < -0.005"
  is_unpaid: ABS({paid}) <= 0.005
  is_stay: MAX(stay_flag) = 1
  is_unpriced: COUNT(paid_amount) = 0
  is_even: COUNT(paid_amount) > 1 AND MIN(paid_amount) = MAX(paid_amount) AND MAX(paid_amount) <> 0
  is_varied: CASE WHEN MIN(code) <> MAX(code) OR MIN(charge_amount) <> MAX(charge_amount) THEN 1 ELSE 0 END = 1
  total_line: COALESCE(SUM(CASE WHEN revenue_center_code = '0001' THEN paid_amount END), 0)
  is_totalled: "{is_paid} AND ABS(2 * {total_line} - {paid}) < 0.02"
  is_twin: COUNT(*) <= 3 AND {is_even} AND NOT {is_varied}
  # Each reversal cancels one payment, and the first that is left is the original.
  is_copy: "{is_paid} AND place > negatives + 1 AND (spread < 0.005 OR MIN(code) IS NOT NULL)"
  excess: CASE WHEN SUM(allowed_amount) > 0 AND COUNT(allowed_amount) >= COUNT(paid_amount) THEN {paid} - SUM(allowed_amount) END
  # No claim weighs more than a dear stay, or one huge claim would set a month's ratio.
  allowed: CASE WHEN SUM(allowed_amount) > 20000 THEN 20000 ELSE SUM(allowed_amount) END
  overshared: >-
    {paid} + COALESCE(SUM(coinsurance_amount), 0) + COALESCE(SUM(copayment_amount), 0)
    + COALESCE(SUM(deductible_amount), 0) - SUM(allowed_amount)
  is_itemized: >-
    {is_paid} AND SUM(allowed_amount) > 0
    AND COUNT(coinsurance_amount) > 0 AND COUNT(copayment_amount) > 0 AND COUNT(deductible_amount) > 0
  is_unlinked: is_enrolled = 0 AND COALESCE(months_dead, 0) <= 0
  is_dead: months_dead > 1
  is_emergency: >-
    revenue_center_code LIKE '045%' OR revenue_center_code = '0981' OR place_of_service_code = '23'
    OR hcpcs_code IN ('99281', '99282', '99283', '99284', '99285')
  # Respiratory infections, the ear infections that they bring, and vaccines follow seasons and epidemics.
  seasonal_blocks: "'B9', 'H6', 'J0', 'J1', 'J2', 'R0', 'U0', 'Z1', 'Z2'"
  # Tests for infections come in waves.
  is_laboratory: hcpcs_code LIKE '8%' AND NOT hcpcs_code LIKE '87%'
  nights: MAX(DATEDIFF(COALESCE(discharge_date, claim_end_date), COALESCE(admission_date, claim_start_date), DAY))
  # Some payers number lines by tens, or through the whole file. A claim that is paid on one line needs no others.
  is_numbered: >-
    MIN(claim_line_number) < 10 AND MAX(claim_line_number) < 100
    AND NOT (segment = 'institutional' AND COUNT(CASE WHEN paid_amount <> 0 THEN 1 END) < 2)
  is_seen: months_seen >= 9
  is_admission: LOWER(encounter_type) = 'acute inpatient'
  is_emergency_visit: LOWER(encounter_type) = 'emergency department'
  is_short_visit: LOWER(encounter_type) IN ('office visit', 'telehealth', 'urgent care', 'emergency department')
  encounter_nights: DATEDIFF(encounter_end_date, encounter_start_date, DAY)
  is_described: primary_diagnosis_code IS NOT NULL OR attending_provider_id IS NOT NULL
  is_vague: (diagnosis IN ('R69', 'R99', '7999') OR procedure_code = '99499')
  # These read ICD-10-CM and CPT. A longer code is of another system.
  category: SUBSTRING(diagnosis, 1, 3)
  cpt: CASE WHEN LENGTH(procedure_code) = 5 THEN procedure_code END
  # Vaccines come in campaigns, so the volumes and mixes of clinical tables are judged without them.
  is_vaccination: >-
    {category} = 'Z23' OR {cpt} BETWEEN '90460' AND '90759' OR {cpt} BETWEEN '91300' AND '91322'
    OR {cpt} LIKE '0___A' OR {cpt} IN ('G0008', 'G0009', 'G0010')
  other_records: COUNT(*) - COUNT(CASE WHEN {is_vaccination} THEN 1 END)
  # The first day of 1900 was a Monday.
  is_at_a_weekend: DATEDIFF(encounter_start_date, CAST('1900-01-01' AS DATE), DAY) % 7 >= 5
  is_unplanned: "{is_emergency_visit} OR ({is_admission} AND encounter_end_date IS NULL)"
  has_female_code: >-
    COUNT(CASE WHEN {category} BETWEEN 'O00' AND 'O99' OR {category} BETWEEN 'N70' AND 'N96'
    OR {category} BETWEEN 'C51' AND 'C58' OR {category} IN ('D25', 'E28', 'Z34', 'Z3A')
    OR {cpt} BETWEEN '56405' AND '59899' THEN 1 END) > 0
  has_male_code: >-
    COUNT(CASE WHEN {category} BETWEEN 'N40' AND 'N45' OR {category} BETWEEN 'C60' AND 'C63'
    OR {category} IN ('E29', 'N52') OR {cpt} BETWEEN '54000' AND '55899' THEN 1 END) > 0
  has_child_code: >-
    COUNT(CASE WHEN diagnosis LIKE 'Z0012%' OR {cpt} IN ('99382', '99383', '99384', '99392', '99393', '99394')
    THEN 1 END) > 0
  has_adult_code: >-
    COUNT(CASE WHEN {category} BETWEEN 'O00' AND 'O99' OR {category} IN ('C50', 'C61', 'G30', 'I25', 'M17', 'N40', 'Z34')
    OR {cpt} IN ('99386', '99387', '99396', '99397', 'G0438', 'G0439') THEN 1 END) > 0

totals:
  claim:
    claims: "1"
    lines: COUNT(*)
    paid: "{paid}"
    allowed: CASE WHEN SUM(allowed_amount) > 0 THEN {allowed} END
    itemized: CASE WHEN {is_itemized} THEN SUM(allowed_amount) END
    inner_lines: >-
      CASE WHEN {is_numbered} AND MAX(claim_line_number) > 1
      THEN MAX(claim_line_number) - CASE WHEN MIN(claim_line_number) > 1 THEN 1 ELSE 2 END END
    later_lines_paid: CASE WHEN {is_numbered} THEN SUM(CASE WHEN claim_line_number > 1 THEN paid_amount END) END
    skipped_lines: CASE WHEN {is_numbered} AND MAX(claim_line_number) > COUNT(*) THEN MAX(claim_line_number) - COUNT(*) END
    paid_squared: "{paid} * {paid}"
    paid_claims: "{is_paid}"
    log_paid: CASE WHEN {is_paid} THEN LN({paid}) END
    unpaid_claims: "{is_unpaid}"
    negative_claims: "{is_negative}"
    repeated_excess: CASE WHEN {is_even} AND {is_varied} THEN {paid} - {paid} / COUNT(*) END
    total_lines_paid: CASE WHEN {is_totalled} THEN {total_line} END
    twins: "{is_twin}"
    twin_lines: CASE WHEN {is_twin} THEN COUNT(*) END
    stay_claims: "{is_stay}"
    stay_claims_paid: CASE WHEN {is_stay} THEN {paid} END
    unpaid_stays: "{is_stay} AND {is_unpaid}"
    unpriced_claims: "{is_unpriced}"
    unpriced_stays: "{is_stay} AND {is_unpriced}"
    overpaid_claims: "{excess} > 0.005"
    excess_paid: CASE WHEN {excess} > 0.005 THEN {excess} END
  repeated claim:
    copies: "{is_copy}"
    copies_paid: CASE WHEN {is_copy} THEN {paid} END
    stay_copies: "{is_copy} AND {is_stay}"
    reversals: "{is_negative} AND place <= positives"
  refunded service:
    negative_paid: CASE WHEN {is_negative} THEN -{paid} END
  person:
    people: "1"
    records: COUNT(*)
    # One patient on dialysis must not set a small source's count of encounters.
    first_records: LEAST({other_records}, 3)
    paid: "{paid}"
    # Interim bills and the doctors' claims of one stay are not further stays.
    stays: "{is_stay}"
    stays_paid: SUM(paid_amount * stay_flag)
    unlinked: "{is_unlinked}"
    unlinked_paid: CASE WHEN {is_unlinked} THEN -{paid} END
    dead: "{is_dead}"
    dead_paid: CASE WHEN {is_dead} THEN {paid} END
