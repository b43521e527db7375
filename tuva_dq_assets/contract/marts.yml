# What each of Tuva's marts needs of the input layer, for contracts 1.0 and 0.18. A column that a contract lacks is
# never at fault, so both `sex` and `gender` are listed. The marts are in the order in which they are named.
#
# needs           By table: what its figures are wrong without. A fault in 5% of it gives `caution`, in 10% `not usable`.
#                 The first table sets its complete months. Each with `records` must have some, unless it is `optional`.
# uses            What shapes only a part of it. A fault in 25% gives `caution`.
# without_claims  Its `needs` in a source that has clinical tables alone. Beside claims, they are `uses`.
# weighs          What a fault's size is a share of: `rows` (the default), `paid` amounts or inpatient `stays`.
# reach           The other months on which a month's figure rests: its `calendar year`, the `30 days` around it, or
#                 the last `12 months` or `24 months`.
#
# A name may be a glob. Three are no columns: `records` (none is missing), `copies` (none is counted twice) and
# `enrolled` (the claims match an enrollment span).
marts:
  financial_pmpm:
    weighs: paid
    needs:
      medical_claim: records copies enrolled person_id member_id payer plan claim_start_date paid_amount
      pharmacy_claim: records copies enrolled person_id member_id payer plan dispensing_date paid_amount
      eligibility: &spans records person_id member_id payer plan enrollment_start_date enrollment_end_date
    optional: [pharmacy_claim]
    uses:
      medical_claim: allowed_amount claim_type bill_type_code revenue_center_code place_of_service_code

  cms_hccs:
    reach: calendar year
    needs:
      medical_claim: >-
        records person_id claim_type claim_end_date bill_type_code hcpcs_code diagnosis_code_type diagnosis_code_[1-4]
      eligibility: records person_id sex gender birth_date enrollment_start_date enrollment_end_date
    uses:
      medical_claim: diagnosis_code_* payer
      eligibility: original_reason_entitlement_code medicare_status_code dual_status_code

  readmissions:
    weighs: stays
    reach: 30 days
    # Tuva disqualifies a stay that lacks any of its dates, discharge status, DRG or first diagnosis.
    needs:
      medical_claim: >-
        records copies person_id claim_type bill_type_code admission_date discharge_date discharge_disposition_code
        drg_code drg_code_type diagnosis_code_type diagnosis_code_1
    uses:
      medical_claim: facility_npi procedure_code_type procedure_code_1
      eligibility: records
    without_claims:
      encounter: >-
        records copies person_id encounter_type encounter_start_date encounter_end_date discharge_disposition_code
        drg_code drg_code_type primary_diagnosis_code

  pharmacy:
    needs:
      pharmacy_claim: records copies ndc_code quantity days_supply dispensing_date paid_amount
    uses:
      pharmacy_claim: person_id allowed_amount

  encounters:
    needs:
      medical_claim: >-
        records copies person_id claim_type claim_start_date claim_end_date bill_type_code revenue_center_code
        place_of_service_code
    uses:
      medical_claim: hcpcs_code drg_code admission_date discharge_date facility_npi paid_amount
      eligibility: records

  quality_measures:
    reach: calendar year
    needs:
      medical_claim: records person_id claim_start_date claim_end_date hcpcs_code diagnosis_code_type diagnosis_code_[12]
      eligibility: records person_id birth_date sex gender
    uses:
      medical_claim: place_of_service_code
      pharmacy_claim: records ndc_code days_supply dispensing_date
      lab_result: records person_id result source_component_code source_order_code
      observation: records person_id result source_code
      medication: records person_id source_code ndc_code
      procedure: records person_id source_code procedure_date
    without_claims:
      encounter: records person_id encounter_type encounter_start_date
      condition: &conditions records person_id recorded_date source_code source_code_type code_system
      patient: &patients records birth_date sex

  cms_chronic_conditions: &chronic
    reach: 12 months
    needs:
      medical_claim: &diagnoses records person_id claim_start_date diagnosis_code_type diagnosis_code_[1-4]
    uses:
      medical_claim: diagnosis_code_*
    without_claims:
      condition: *conditions

  tuva_chronic_conditions: *chronic

  ed_classification:
    needs:
      medical_claim: >-
        records copies person_id claim_type claim_end_date revenue_center_code place_of_service_code diagnosis_code_type
        diagnosis_code_1
    uses:
      medical_claim: hcpcs_code paid_amount
    without_claims:
      encounter: records copies encounter_type encounter_end_date primary_diagnosis_code primary_diagnosis_code_type

  ahrq_measures:
    weighs: stays
    reach: calendar year
    needs:
      medical_claim: records copies person_id claim_type bill_type_code admission_date diagnosis_code_type diagnosis_code_1
      eligibility: records person_id birth_date enrollment_start_date enrollment_end_date
    uses:
      medical_claim: drg_code admit_source_code diagnosis_code_* procedure_code_type procedure_code_1
      eligibility: sex gender

  claims_enrollment:
    needs:
      eligibility: *spans
      medical_claim: enrolled
    uses:
      pharmacy_claim: enrolled

  service_categories:
    needs:
      medical_claim: records claim_type bill_type_code revenue_center_code place_of_service_code
    uses:
      medical_claim: hcpcs_code drg_code drg_code_type

  ccsr:
    needs:
      medical_claim: records diagnosis_code_type diagnosis_code_[1-4]
    uses:
      medical_claim: diagnosis_code_* procedure_code_type procedure_code_1
    without_claims:
      condition: *conditions

  hcc_suspecting:
    reach: 24 months
    needs:
      medical_claim: *diagnoses
      eligibility: records person_id birth_date
    uses:
      pharmacy_claim: records ndc_code
      lab_result: records person_id result source_component_code
      observation: records person_id result source_code
      medication: records person_id source_code ndc_code
    without_claims:
      condition: *conditions
      patient: *patients

  hcc_recapture:
    reach: 24 months
    needs:
      medical_claim: >-
        records person_id claim_type claim_end_date bill_type_code hcpcs_code diagnosis_code_type diagnosis_code_[1-4]
      eligibility: records person_id
    uses:
      medical_claim: rendering_npi

  provider_attribution:
    reach: 12 months
    needs:
      medical_claim: records person_id claim_start_date hcpcs_code rendering_npi
      eligibility: *spans
    uses:
      medical_claim: copies paid_amount

  semantic_layer:
    weighs: paid
    needs:
      medical_claim: records copies enrolled person_id member_id payer plan claim_type claim_start_date paid_amount
      pharmacy_claim: records copies enrolled person_id member_id payer plan dispensing_date paid_amount
      eligibility: *spans
    optional: [pharmacy_claim]
    uses:
      medical_claim: >-
        allowed_amount bill_type_code revenue_center_code place_of_service_code hcpcs_code drg_code diagnosis_code_type
        diagnosis_code_1
      pharmacy_claim: ndc_code quantity days_supply
      eligibility: birth_date sex gender

# A Logical test is about the columns that Tuva lists for it, unless it is here.
tests:
  "*__no_matching_eligibility_span": enrolled
  "*__paid_date_before_claim_end_date": paid_date
  "*__paid_amount_gt_allowed_amount": allowed_amount
  "*__birth_date_after_death_date": death_date
  "*__institutional_indicators_present_for_professional_claim": claim_type
  "*__procedure_code_type_null_when_*": procedure_code_type
  "*__diagnosis_code_type_null_when_*": diagnosis_code_type
  "*__diagnosis_code_2_to_25_invalid": diagnosis_code_2

# Sound feeds fail these, and Tuva copes: it nets reversals, counts a member month once, and reads the claim type first.
# What they fail counts as if it were only used. Analytical DQ sizes the part that does move the paid amount: negative
# amounts that cancel nothing, and payment beyond what a whole claim was allowed.
mild_tests:
  - "*_amount_lt_zero"
  - "*__paid_amount_gt_allowed_amount"
  - "*__overlapping_enrollment_spans"
  - "*__multiple_open_enrollment_spans"
  - "*__institutional_indicators_present_for_professional_claim"

# And these change no mart.
harmless_tests:
  - "*__place_of_service_code_present_for_institutional_claim"
  - "*__enrollment_end_date_outside_supported_date_range"
