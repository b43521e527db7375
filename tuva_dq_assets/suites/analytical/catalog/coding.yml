# What claims say: their diagnoses, places, providers and dates.
defaults:
  tables: medical_claim
  is_leading: false
  is_by_type: false
  priors: {noise: 0.02, drift: 0.03}

diagnoses_per_claim:
  title: Mean number of diagnoses among a claim's first four
  value: >-
    MAX(CASE WHEN diagnosis_code_4 <> '' THEN 4 WHEN diagnosis_code_3 <> '' THEN 3 WHEN diagnosis_code_2 <> '' THEN 2
    WHEN diagnosis_code_1 <> '' THEN 1 ELSE 0 END)
  sign_of: &conditions cms_hccs cms_chronic_conditions tuva_chronic_conditions ccsr hcc_suspecting hcc_recapture
  touches: diagnosis_code_2
  peers: 0.7
  falls: {beyond: 0.8, lasting: 0.85, doubt: 0.9, cause: &later "Were the later diagnoses left out?"}
  rises: {beyond: 1.25, lasting: 1.2, doubt: 1.12, cause: "Were the later diagnoses left out of the other months?"}

repeated_diagnosis_share:
  title: Share of the claims with two diagnoses in which they are the same
  where: COUNT(diagnosis_code_2) > 0
  value: COUNT(CASE WHEN diagnosis_code_1 = diagnosis_code_2 THEN 1 END) > 0
  sign_of: *conditions
  touches: diagnosis_code_2
  rises: {beyond: 0.4, doubt: 0.25, cause: &twice "Is one column mapped twice?"}
  range: {max: 0.5, margins: [1, 1.6], doubts: true, if_high: *twice}

vague_diagnosis_share:
  title: Share of claims whose first diagnosis is an unspecified illness
  value: COUNT(CASE WHEN diagnosis_code_1 IN ('R69', 'R99', '7999', '799.9') THEN 1 END) > 0
  sign_of: ccsr ed_classification
  column: diagnosis_code_1
  # Transport and personal care are often billed so.
  range: {max: 0.15, margins: [1, 2.5], doubts: true, if_high: "Is it a filler?"}

# The mix of diagnoses leaves these blocks out, since they come and go. No season or epidemic gives so many for long.
seasonal_diagnosis_share:
  title: Share of claims whose first diagnosis is a respiratory or ear infection, a screening or a vaccine
  where: COUNT(diagnosis_code_1) > 0
  value: COUNT(CASE WHEN SUBSTRING(diagnosis_code_1, 1, 2) IN {seasonal_blocks} THEN 1 END) > 0
  sign_of: ccsr ed_classification
  column: diagnosis_code_1
  range: {max: 0.35, margins: [1, 2], doubts: true, is_lasting: true, if_high: "Is one code a filler?"}

diabetes_patients_per_1000: &condition
  title: Number of members in 1,000 who are treated for diabetes
  of: person
  having: >-
    SUBSTRING(diagnosis_code_1, 1, 3) IN ('E10', 'E11', '250') OR SUBSTRING(diagnosis_code_2, 1, 3) IN ('E10', 'E11', '250')
    OR SUBSTRING(diagnosis_code_3, 1, 3) IN ('E10', 'E11', '250')
  per: member_month
  times: 1000
  sign_of: *conditions
  priors: {noise: 0.04, drift: 0.08, normal_share: 0.42}
  touches: diagnosis_code_1 diagnosis_code_2
  falls: {beyond: 0.6, lasting: 0.7, doubt: 0.78, cause: &condition_lost "Were those claims left out, or their codes changed?"}
  rises: {beyond: 1.8, lasting: 1.5, doubt: 1.3, cause: &filler "Is one code a filler?"}

hypertension_patients_per_1000:
  <<: *condition
  title: Number of members in 1,000 who are treated for hypertension
  having: >-
    SUBSTRING(diagnosis_code_1, 1, 2) IN ('I1', '40') OR SUBSTRING(diagnosis_code_2, 1, 2) IN ('I1', '40')
    OR SUBSTRING(diagnosis_code_3, 1, 2) IN ('I1', '40')
  # Over half are treated in a year.
  range:
    source: MEPS 2018
    by_payer_type: {medicare: [25, .inf], commercial: [0, .inf], medicaid: [0, .inf], other: [0, .inf]}
    margins: [.inf, 1]
    doubts: true
    if_low: *condition_lost

# Behavioral health is often carved out to another payer, or withheld for privacy.
behavioral_patients_per_1000:
  <<: *condition
  title: Number of members in 1,000 who are treated for a mental or behavioral disorder
  having: diagnosis_code_1 LIKE 'F%' OR SUBSTRING(diagnosis_code_1, 1, 2) IN ('29', '30', '31')
  touches: records diagnosis_code_1
  falls: null
  rises: null
  range: {min: 1.5, margins: [.inf, 1], doubts: true, is_lasting: true, if_low: "Are those claims withheld, or paid by another?"}

other_place_share:
  title: Share of the people with a place of service whose place is unlisted
  of: person
  where: COUNT(place_of_service_code) > 0
  value: COUNT(CASE WHEN place_of_service_code = '99' THEN 1 END) > 0
  sign_of: service_categories encounters
  column: place_of_service_code
  range: {max: 0.25, margins: [1, 1.8], doubts: true, if_high: "Is 99 a default?"}

# Telehealth takes the place of office visits, and comes and goes with policy.
office_share:
  title: Share of the people with a place of service who are seen in an office or by telehealth
  of: person
  where: COUNT(place_of_service_code) > 0
  value: COUNT(CASE WHEN place_of_service_code IN ('11', '02', '10') THEN 1 END) > 0
  sign_of: service_categories encounters
  harms: service_categories encounters ed_classification
  column: place_of_service_code
  rises: {beyond: 0.5, doubt: 0.25, cause: "Is the office a default?"}
  range: {source: T-MSIS, min: 0.3, max: 0.995, margins: [3, 1.005], doubts: true, if_low: &one_place "Is one place a default?", if_high: *one_place}

hospital_clinic_share:
  title: Share of the people with a place of service who are seen in a hospital's outpatient department
  of: person
  where: COUNT(place_of_service_code) > 0
  value: COUNT(CASE WHEN place_of_service_code IN ('19', '22') THEN 1 END) > 0
  sign_of: service_categories encounters
  column: place_of_service_code
  range: {min: 0.004, margins: [.inf, 1], doubts: true, is_lasting: true, if_low: "Are the places mapped to the wrong codes?"}

one_revenue_code_share:
  title: Share of institutional claims of three lines or more that have one revenue code on all
  where: segment = 'institutional' AND COUNT(revenue_center_code) > 2
  value: MIN(revenue_center_code) = MAX(revenue_center_code)
  sign_of: service_categories encounters ed_classification
  harms: service_categories encounters ed_classification readmissions
  column: revenue_center_code
  range: {max: 0.7, margins: [1, .inf], doubts: true, if_high: &of_the_header "Is one line's code copied to the others?"}

one_procedure_code_share:
  title: Share of professional claims of several lines that have one procedure code on all
  where: segment = 'professional' AND COUNT(*) > 1 AND MIN(code) IS NOT NULL AND NOT {is_twin}
  value: MIN(code) = MAX(code)
  sign_of: service_categories encounters
  column: hcpcs_code
  range: {max: 0.8, margins: [1, .inf], doubts: true, if_high: *of_the_header}

misplaced_visit_share:
  title: Share of office and emergency visits whose place of service contradicts their code
  of: row
  where: SUBSTRING(hcpcs_code, 1, 4) IN ('9920', '9921', '9928') AND place_of_service_code IS NOT NULL
  value: >-
    (hcpcs_code LIKE '9928%' AND place_of_service_code IN ('11', '12', '81'))
    OR (NOT hcpcs_code LIKE '9928%' AND place_of_service_code IN ('21', '23', '41'))
  sign_of: service_categories encounters ed_classification
  harms: ed_classification
  column: place_of_service_code
  rises: {beyond: 0.4, doubt: 0.25, cause: &places "Are the places mapped to the wrong codes?"}
  range: {max: 0.05, margins: [1, .inf], doubts: true, if_high: *places}

# Among all visits they are too few to show a default.
misplaced_hospital_visit_share:
  title: Share of doctors' visits to a hospital bed or an emergency department whose place of service is an office
  of: row
  where: SUBSTRING(hcpcs_code, 1, 4) IN ('9922', '9923', '9928') AND place_of_service_code IS NOT NULL
  value: place_of_service_code = '11'
  sign_of: service_categories encounters ed_classification
  harms: service_categories encounters ed_classification
  column: place_of_service_code
  rises: {beyond: 0.4, doubt: 0.15, cause: &office "Is the office a default?"}
  range: {max: 0.05, margins: [1, .inf], doubts: true, if_high: *office}

self_billing_share:
  title: Share of doctors' visits whose rendering provider is the billing one
  where: >-
    segment = 'professional' AND COUNT(CASE WHEN hcpcs_code LIKE '99%' OR hcpcs_code LIKE 'G04%' THEN 1 END) > 0
    AND COUNT(rendering_npi) > 0 AND COUNT(billing_npi) > 0
  value: COUNT(CASE WHEN rendering_npi = billing_npi THEN 1 END) > 0
  sign_of: provider_attribution
  column: rendering_npi
  rises: {beyond: 0.4, doubt: 0.25, cause: &group "Does rendering_npi hold the group's NPI?"}
  range: {source: T-MSIS, max: 0.7, margins: [1, 1.15], doubts: true, if_high: *group}

first_of_month_share:
  title: Share of the people with a claim who have one dated the first of the month
  of: person
  value: COUNT(CASE WHEN EXTRACT(DAY FROM service_day) = 1 THEN 1 END) > 0
  sign_of: encounters
  # It depends on the weekday.
  priors: {noise: 0.15, drift: 0.02}
  touches: &dates claim_line_start_date claim_start_date
  rises: {beyond: 0.9, doubt: 0.7, cause: &to_the_month "Are dates cut to their month?"}
  range: {max: 0.5, margins: [1, 1.5], doubts: true, if_high: *to_the_month}

late_in_month_share:
  title: Share of claims that are dated after the 20th
  tables: medical_claim pharmacy_claim
  value: MAX(EXTRACT(DAY FROM service_day)) > 20
  sign_of: financial_pmpm encounters
  # It depends on where the weekends and the holidays fall.
  priors: {noise: 0.08, drift: 0.01, season: 0.05}
  touches: records
  falls: {beyond: -0.5, doubt: -0.35, cause: &cut "Was the month cut short, or are day and month swapped?"}
  rises: {beyond: 0.5, doubt: 0.35, cause: "Is the start of the month missing?"}
  range: {min: 0.15, max: 0.55, margins: [2, 1.3], doubts: true, if_low: *cut}

# About a twelfth of all days are.
month_end_share:
  title: Share of claims that are dated after the 28th
  tables: medical_claim pharmacy_claim
  value: MAX(EXTRACT(DAY FROM service_day)) > 28
  sign_of: financial_pmpm encounters
  touches: records
  range: {min: 0.01, margins: [.inf, 1], doubts: true, is_lasting: true, if_low: "Do the last days of a month fall between two extracts?"}

# Emergency departments and hospitals never close. That date was a Saturday.
weekend_share:
  title: Share of claims that are dated on a weekend
  value: MAX(DATEDIFF(service_day, CAST('1900-01-06' AS DATE), DAY)) % 7 < 2
  sign_of: financial_pmpm encounters
  touches: records
  range: {min: 0.004, margins: [.inf, 1], doubts: true, is_lasting: true, if_low: "Are some days left out, or dates moved to working days?"}

# Every payer pays some claims months late. Where paid_date is a copy of another date, no claim counts.
slow_payment_share:
  title: Share of claims that are paid over 65 days after their service
  where: MAX(DATEDIFF(paid_date, service_day, DAY)) > 0
  value: MAX(DATEDIFF(paid_date, service_day, DAY)) > 65
  sign_of: financial_pmpm
  touches: records
  range: {min: 0.002, margins: [.inf, 1], doubts: true, is_lasting: true, if_low: "Are claims left out that were paid after a cut-off?"}

paid_on_the_day_share:
  title: Share of claims that are paid on their day of service, or before
  where: COUNT(paid_date) > 0
  value: MIN(DATEDIFF(paid_date, service_day, DAY)) <= 0
  sign_of: financial_pmpm encounters
  harms: service_categories readmissions
  touches: claim_start_date claim_line_start_date
  # It may be the paid date that is the copy.
  rises: {doubt: 0.4}

paid_in_advance_share:
  title: Share of claims that are paid over three days before their service
  tables: medical_claim pharmacy_claim
  where: COUNT(paid_date) > 0
  value: MIN(DATEDIFF(paid_date, service_day, DAY)) < -3
  sign_of: financial_pmpm
  touches: claim_start_date claim_line_start_date dispensing_date
  # It may be the paid date that is wrong.
  range: {max: 0.05, margins: [1, .inf], doubts: true, if_high: "Is one of the dates shifted, or are day and month swapped?"}
