# How the values of a watched column fall into families. `Families` in watched.py describes each key.
#
# A column needs no entry. Each of its values is then a family, and none is named. The first glob that fits is taken,
# and may begin with a table.
columns:
  # The measures count people, and the Logical tests compare these ids with the roster.
  "*_id": &unwatched {is_watched: false}
  # Its lag is runout.
  paid_date: *unwatched
  # Tuva tells the system from the code.
  diagnosis_code_type: *unwatched

  diagnosis_code_1: &diagnoses
    length: 2
    pattern: "[A-Z][0-9]"
    named: "{0}0 to {0}9"
    noun: block
    changed_on: 2015-10-01
    # The measure `seasonal_diagnosis_share` bounds them.
    passing: "{seasonal_blocks}"
    # The chapters of ICD-10-CM.
    titles:
      A0: infectious diseases
      C0: neoplasms
      D5: diseases of the blood
      E0: endocrine and metabolic diseases
      F0: mental and behavioral disorders
      G0: diseases of the nervous system
      H0: diseases of the eye
      H6: diseases of the ear
      I0: circulatory diseases
      J0: respiratory diseases
      K0: digestive diseases
      L0: diseases of the skin
      M0: musculoskeletal diseases
      N0: genitourinary diseases
      O0: pregnancy and childbirth
      P0: perinatal conditions
      Q0: congenital conditions
      R0: symptoms and signs
      S0: injury and poisoning
      U0: codes for special purposes
      V0: external causes
      Z0: factors that influence health
  primary_diagnosis_code: *diagnoses
  condition.source_code: *diagnoses
  # They are pooled below.
  diagnosis_code_*: *unwatched

  # Vaccines, and tests for respiratory viruses, follow seasons and epidemics.
  hcpcs_code: {length: 3, pattern: "[0-9A-V][0-9][0-9]", named: "{}xx", noun: range, passing: 876 878 904 906 907 913 U00}
  # Telehealth and mass immunization come and go with policy.
  place_of_service_code: {length: 2, pattern: "[0-9][0-9]", noun: code, must_last: true, passing: 02 10 60}
  bill_type_code: {length: 2, pattern: "[1-8][1-9]", named: "{}x", noun: type, must_last: true}
  revenue_center_code: {length: 3, pattern: "[0-3][0-9][0-9]", named: "{}x", noun: category}
  discharge_disposition_code: {length: 2, pattern: "[0-9][0-9]", noun: code}

  # No mart needs these, but claims are often lost by provider.
  billing_npi: &provider {is_watched: true, may_move: true, noun: provider}
  dispensing_provider_npi: *provider
  "*_npi": {may_move: true, noun: provider}
  facility_name: {may_move: true, noun: site}
  ndc_code: {may_move: true, is_replaced_often: true, noun: drug}
  payer: {may_move: true, may_take_over: true, noun: payer}
  plan: {may_move: true, may_take_over: true, noun: plan}

  # A plan may move to fills of 90 days, or reprice its services.
  days_supply: &policy {beyond: 0.3}
  quantity: *policy
  "*_amount": {beyond: 0.3}

# No mart needs these, but clinical records are often lost by site, or by kind.
also:
  encounter: facility_npi facility_name
  medication: source_code
  procedure: source_code

# The rows that no mix of a table counts.
left_out: {encounter: &vaccines "{is_vaccination}", condition: *vaccines, procedure: *vaccines}

# Positions that are counted together, whether or not a mart needs each.
pooled:
  diagnosis_code_[0-9]*:
    <<: *diagnoses
    must_last: true
    touches: diagnosis_code_2 diagnosis_code_1
