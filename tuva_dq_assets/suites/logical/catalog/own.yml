# Our own tests, of what harms Tuva's marts and none of its tests looks for. They have the form of the others, and run in
# the same scan. They give no Logical results: fitness weighs them, by `input_columns`. See also contract/marts.yml.
medical_claim:
  enrollment_key_null: &unmatchable
    description: member_id, payer or plan is null, so the line matches no enrollment.
    input_columns: member_id payer plan
    applies_when: person_id IS NOT NULL
    fails_when: member_id IS NULL OR payer IS NULL OR plan IS NULL
  payer_not_in_eligibility:
    description: eligibility does not have this person with this payer, so their diagnoses reach no risk score.
    input_columns: person_id payer
    applies_when: person_id IS NOT NULL
    fails_when: (person_id, payer, data_source) NOT IN (SELECT person_id, payer, data_source FROM eligibility)
  claim_undated:
    description: The claim has neither a start nor an end date, so its cost is in no month.
    input_columns: claim_start_date claim_end_date
    applies_when: "{filter}"
    fails_when: claim_start_date IS NULL AND claim_end_date IS NULL
  claim_type_undetermined: &undetermined
    description: claim_type is undetermined, so the line gets no service category and no kind of encounter.
    input_columns: claim_type
    applies_when: "{filter}"
    fails_when: claim_type = 'undetermined'
  undetermined_claim_dropped:
    <<: *undetermined
    description: claim_type is undetermined, and Tuva before 1.0 drops such a line.
  stay_without_discharge_status:
    shape: required
    column: discharge_disposition_code
    filter: claim_type = 'institutional' AND (drg_code IS NOT NULL OR SUBSTRING(bill_type_code, 1, 2) IN ('11', '12'))
    scope: " on an acute inpatient claim"
  stay_unmarked:
    description: A claim with an admission date has neither a DRG nor a bill type, so Tuva does not take it for a stay.
    input_columns: drg_code bill_type_code
    applies_when: claim_type = 'institutional' AND admission_date IS NOT NULL
    fails_when: drg_code IS NULL AND COALESCE(SUBSTRING(bill_type_code, 1, 1), 'X') NOT BETWEEN '0' AND '8'

pharmacy_claim:
  enrollment_key_null: *unmatchable
  claim_undated:
    description: The claim has neither a dispensing nor a paid date, so its cost is in no month.
    input_columns: dispensing_date paid_date
    applies_when: "{filter}"
    fails_when: dispensing_date IS NULL AND paid_date IS NULL

eligibility:
  open_span_dropped:
    description: The span has no end within Tuva's calendar, and before 1.0 gives no member months.
    input_columns: enrollment_end_date
    applies_when: "{filter}"
    fails_when: enrollment_end_date IS NULL OR enrollment_end_date > CAST('2119-01-12' AS DATE)
  second_enrollment:
    description: >-
      The person is enrolled with this payer under another plan or member_id at the same time. Tuva counts a member month
      for each, which lowers PMPM by payer. Is it dental or drug coverage?
    input_columns: plan member_id
    last_day: LEAST(COALESCE(enrollment_end_date, :today), :today)
    first_month: EXTRACT(YEAR FROM enrollment_start_date) * 12 + EXTRACT(MONTH FROM enrollment_start_date)
    last_month: EXTRACT(YEAR FROM {last_day}) * 12 + EXTRACT(MONTH FROM {last_day})
    earlier: >-
      ORDER BY enrollment_start_date, {last_day} DESC, plan, member_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    # A span fails in all its months, so one that only touches the plan before it must pass.
    middle: "{first_month} + {last_month}"
    applies_when: "{member_is_known} AND enrollment_start_date <= {last_day}"
    fails_when: >-
      2 * MAX({last_month}) OVER (PARTITION BY person_id, payer, data_source {earlier}) >= {middle}
      AND 2 * COALESCE(MAX({last_month}) OVER (PARTITION BY {member} {earlier}), 0) < {middle}
  medicare_member_of_another_payer_type:
    description: >-
      payer_type is not medicare, so the member gets no risk score, though they have a Medicare entitlement or others of
      their plan are medicare.
    input_columns: payer_type
    is_medicare: LOWER(payer_type) = 'medicare'
    is_entitled: >-
      LOWER(payer_type) <> 'medicaid' AND COALESCE(original_reason_entitlement_code, medicare_status_code) IS NOT NULL
    fails_when: >-
      NOT {is_medicare} AND ({is_entitled}
      OR MAX(CASE WHEN {is_medicare} THEN 1 ELSE 0 END) OVER (PARTITION BY payer, plan, data_source) = 1)
    column: payer_type
  entitlement_code_invalid:
    description: >-
      original_reason_entitlement_code is not 0 to 3, or is null beside an unknown medicare_status_code, so the member gets
      no risk score.
    input_columns: original_reason_entitlement_code medicare_status_code
    applies_when: &scored COALESCE(LOWER(payer_type), 'medicare') = 'medicare'
    fails_when: >-
      original_reason_entitlement_code NOT IN ('0', '1', '2', '3')
      OR original_reason_entitlement_code IS NULL AND medicare_status_code NOT IN ('10', '11', '20', '21', '31')
  enrollment_status_invalid:
    description: enrollment_status is not New, Continuing or Institutional, so the member gets no risk score.
    input_columns: enrollment_status
    applies_when: *scored
    fails_when: enrollment_status NOT IN ('New', 'Continuing', 'Institutional')
