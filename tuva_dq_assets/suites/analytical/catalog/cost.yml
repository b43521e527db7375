# Cost is members, times the share who use care, times claims per user, times lines per claim, times price.
#
# docs/measures.md gives the figures of each range's `source`.
defaults:
  tables: medical_claim
  is_leading: false
  is_by_type: false
  sign_of: financial_pmpm

# One very sick member moves the plain count as much as twenty others do.
capped_claims_per_member:
  title: Number of claims per member, counting at most three each
  tables: medical_claim pharmacy_claim
  value: "1"
  at_most: 3
  per: member_month
  is_by_type: true
  priors: {noise: 0.025, normal_share: 0.42}
  bounds: records
  says: "{claims} per member, counting at most three each, are {against_normal}"
  touches: records
  impact: volume
  explained_by: claims_per_member exact_copy_share copy_share reversal_share unlinked_share
  peers: 0.5
  falls: {kind: volume_drop, beyond: 0.83, lasting: 0.87, doubt: 0.91, severe: 0.62, cause: &left_out "Was a part of a file left out?"}
  rises: {doubt: 1.12, touches: copies, cause: "Were some claims added again?"}

users_per_1000:
  title: Number of members in 1,000 who have a medical claim in the month
  of: person
  value: people
  per: member_month
  times: 1000
  priors: {noise: 0.025, normal_share: 0.42}
  touches: records
  impact: volume
  explained_by: unlinked_share
  falls: {beyond: 0.83, lasting: 0.88, doubt: 0.92, cause: "Are some members' claims left out?"}
  range:
    source: NCHS 331
    by_payer_type: {medicare: [250, 1000], commercial: [120, 1000], medicaid: [100, 1000], other: [100, 1000]}
    margins: [1.5, .inf]
    doubts: true
    if_low: Are claims missing, or does the roster have people whose claims go elsewhere?

lines_per_user:
  title: Geometric mean of the lines of a person who has any
  of: person
  value: LN(COUNT(*))
  scale: logarithm
  shown: [records, people]
  priors: {noise: 0.025, season: 0.05}
  says: the lines per person with {claims} are {against_normal}
  touches: records
  impact: proportional
  falls: {beyond: 0.8, lasting: 0.85, doubt: 0.9, cause: *left_out}
  rises: {beyond: 1.3, lasting: 1.2, doubt: 1.12, touches: copies, cause: "Were some claims or lines added again?"}

mean_age_of_users:
  title: Mean age of the people who have a claim
  tables: medical_claim pharmacy_claim
  of: person
  value: CASE WHEN age BETWEEN 0 AND 120 THEN age END
  sign_of: financial_pmpm cms_hccs
  priors: {noise: 0.01, drift: 0.02}
  touches: records birth_date
  falls: {beyond: 0.9, doubt: 0.95, cause: &of_an_age "Are the claims of some ages left out?"}
  rises: {beyond: 1.1, doubt: 1.05, cause: *of_an_age}

female_share_of_users: &of_users
  title: Share of the people with a claim who are female
  of: person
  where: is_female IS NOT NULL
  value: is_female = 1
  sign_of: financial_pmpm cms_hccs
  priors: &steady {noise: 0.02, drift: 0.02}
  touches: records sex gender
  falls: {beyond: -0.2, doubt: -0.12, cause: &of_a_sex "Are the claims of one sex left out?"}
  rises: {beyond: 0.2, doubt: 0.12, cause: *of_a_sex}

# The three amounts move together from claim to claim, so their ratios show a fault that prices alone would hide.
allowed_to_charge: &ratio
  title: Amount allowed per dollar charged
  tables: medical_claim pharmacy_claim
  where: "{is_paid} AND SUM(allowed_amount) > 0 AND SUM(charge_amount) > 0"
  value: LN(SUM(allowed_amount) / SUM(charge_amount))
  scale: logarithm
  is_by_type: true
  priors: {noise: 0.03, drift: 0.05, january: 0.04}
  says_typical: "{subject}{among} is {against_normal}"
  column: allowed_amount
  falls: {beyond: 0.75, doubt: 0.88, cause: &amounts "Is one of the amounts scaled, or the wrong column?"}
  rises: {beyond: 1.33, doubt: 1.13, cause: *amounts}

paid_to_allowed: &paid_share
  title: Amount paid per dollar allowed
  value: CASE WHEN SUM(allowed_amount) > 0 THEN {paid} * {allowed} / SUM(allowed_amount) END
  per: allowed
  scale: mean
  is_by_type: true
  priors: {noise: 0.015, drift: 0.02, january: 0.1, benefit_year: 1}
  bounds: paid_amount
  column: paid_amount
  impact: proportional
  explained_by: allowed_to_charge geometric_mean_paid
  falls: {kind: amount_shift, beyond: 0.8, lasting: 0.88, doubt: 0.92, severe: 0.62, cause: *amounts}
  rises: {kind: amount_shift, beyond: 1.2, lasting: 1.12, doubt: 1.08, severe: 1.6, cause: *amounts}
  # Medicaid pays little on the claims of those who also have Medicare.
  range: &actuarial_value
    source: KFF benefits
    by_payer_type: {medicare: [0.66, 1.05], commercial: [0.55, 1.05], medicaid: [0.55, 1.05], other: [0.5, 1.05]}
    margins: [1.8, 1.2]
    doubts: true
    if_low: *amounts
    if_high: *amounts

# Members pay more of their drugs, and of cheap ones all.
pharmacy_paid_to_allowed:
  <<: *paid_share
  tables: pharmacy_claim
  sign_of: financial_pmpm pharmacy
  range: {<<: *actuarial_value, by_payer_type: null, min: 0.45, max: 1.05}

# A stay is dear beside any deductible.
stay_paid_to_allowed:
  title: Geometric mean of the amount paid per dollar allowed for a stay
  where: "{is_stay} AND {is_paid} AND SUM(allowed_amount) > 0"
  value: LN({paid} / SUM(allowed_amount))
  scale: logarithm
  is_of_stays: true
  segment: institutional
  priors: {noise: 0.02, drift: 0.02, january: 0.05}
  column: paid_amount
  falls: {beyond: 0.72, doubt: 0.85, cause: *amounts}
  rises: {beyond: 1.35, doubt: 1.18, cause: *amounts}

# It may be the charge that is wrong.
paid_to_charge:
  <<: *ratio
  title: Amount paid per dollar charged
  where: "{is_paid} AND SUM(charge_amount) > 0"
  value: LN({paid} / SUM(charge_amount))
  priors: {noise: 0.03, drift: 0.05, january: 0.15, benefit_year: 1}
  column: paid_amount
  falls: {doubt: 0.88}
  rises: {doubt: 1.13}

overcharged_share:
  title: Share of claims that are paid as much as was charged, or more
  where: "{is_paid} AND SUM(charge_amount) > 0"
  value: "{paid} > SUM(charge_amount) - 0.005"
  priors: *steady
  column: paid_amount
  rises: {beyond: 0.4, doubt: 0.25, cause: &charge "Does paid_amount hold the charge?"}
  # Some payers send the paid amount where they have no charge.
  range: {source: JAMA 2017, max: 0.6, margins: [1, .inf], doubts: true, if_high: *charge}

unbalanced_share:
  title: Share of the allowed amount by which payment and cost sharing do not add up to it
  tables: medical_claim pharmacy_claim
  unit: "%"
  value: CASE WHEN {is_itemized} THEN ABS({overshared}) END
  per: itemized
  scale: mean
  column: paid_amount
  # Another payer may have paid a part, and it may be the cost sharing that is wrong.
  range: {max: 0.09, margins: [1, .inf], doubts: true, if_high: *amounts}

# What is not sent of the cost sharing can only add to the excess.
overshared_share:
  title: Share of the allowed amount by which payment and cost sharing exceed it
  tables: medical_claim pharmacy_claim
  unit: "%"
  value: CASE WHEN {is_paid} AND SUM(allowed_amount) > 0 AND {overshared} > 0 THEN {overshared} * {allowed} / SUM(allowed_amount) END
  per: allowed
  scale: mean
  column: paid_amount
  range: {max: 0.05, margins: [1, .inf], doubts: true, if_high: "Does paid_amount include what the member pays?"}

# Drugs, surgery, transport and care that is billed by the month can cost so much, and visits and images cannot.
dear_visit_share:
  title: Share of the paid amount that is on doctors' visits and images of over $3,000 a line
  unit: "%"
  value: >-
    CASE WHEN segment = 'professional' THEN SUM(CASE WHEN paid_amount > 3000
    AND (hcpcs_code LIKE '99%' OR hcpcs_code LIKE '7%' OR hcpcs_code LIKE 'G0%') THEN paid_amount END) END
  per: paid
  scale: mean
  column: paid_amount
  range: {max: 0.05, margins: [1, .inf], doubts: true, if_high: "Are some amounts in cents?"}

# A denied claim keeps its charge. These are of capitated care, or of providers whose prices are masked.
unpriced_share:
  title: Share of claims that are neither charged nor paid anything
  where: COUNT(charge_amount) > 0
  value: "{is_unpaid} AND MAX(ABS(charge_amount)) < 0.005"
  column: paid_amount
  range: {max: 0.08, margins: [1, .inf], doubts: true, if_high: "Are some providers' prices withheld?"}

# Tuva counts their lines, though they cost nothing.
unpaid_copy_share:
  title: Share of claims that are paid nothing and repeat a service that is paid
  of: repeated claim
  value: "{is_unpaid} AND positives > 0"
  per: claims
  sign_of: service_categories
  harms: service_categories
  touches: claim_line_number
  range: {max: 0.05, margins: [1, .inf], doubts: true, if_high: "Are denied claims kept beside those that replaced them?"}

# Therapy repeats a line too, but for few people.
identical_line_share:
  title: Share of professional claims for one service that have it on two or three identical lines
  where: segment = 'professional' AND ({is_twin} OR COUNT(*) = 1)
  value: "{is_twin} AND COALESCE(DATEDIFF(MAX(claim_line_start_date), MIN(claim_line_start_date), DAY), 0) = 0"
  at_most: 1
  sign_of: financial_pmpm service_categories
  harms: financial_pmpm service_categories semantic_layer
  touches: copies
  range: {max: 0.04, margins: [1, 2], doubts: true, if_high: "Does a join fan out for some members?"}

single_line_share:
  title: Share of claims that have one line
  value: COUNT(*) = 1
  is_by_type: true
  priors: *steady
  touches: records
  rises: {beyond: 0.35, doubt: 0.2, cause: &first_lines "Were only the first lines extracted?"}
  falls: {beyond: -0.35, doubt: -0.2, touches: copies, cause: "Does a join fan out?"}

# A hospital and its doctor bill the same visit apart.
same_day_share:
  title: Share of the people with both types of claim in a month whose first of each are of one day
  of: person
  where: >-
    COUNT(CASE WHEN claim_type = 'institutional' THEN 1 END) > 0 AND COUNT(CASE WHEN claim_type = 'professional' THEN 1 END) > 0
  value: >-
    MIN(CASE WHEN claim_type = 'institutional' THEN service_day END) = MIN(CASE WHEN claim_type = 'professional' THEN service_day END)
  sign_of: encounters service_categories
  touches: records
  range: {min: 0.012, margins: [.inf, 1], doubts: true, if_low: "Was only one claim kept for each person and day?"}

office_patients_per_1000: &service
  title: Number of members in 1,000 who are seen in an office
  of: person
  having: place_of_service_code = '11'
  per: member_month
  times: 1000
  sign_of: service_categories provider_attribution
  priors: {noise: 0.05, drift: 0.1, season: 0.08, normal_share: 0.42}
  touches: records place_of_service_code
  impact: volume
  falls: {beyond: 0.6, lasting: 0.7, doubt: 0.8, cause: &kind "Were those claims left out, or have they lost their codes?"}
  rises: {beyond: 1.8, lasting: 1.5, doubt: 1.3, touches: copies, cause: &recoded "Are other claims coded as those, or are they there twice?"}

emergency_patients_per_1000:
  <<: *service
  title: Number of members in 1,000 who are seen in an emergency department
  having: "{is_emergency}"
  sign_of: ed_classification encounters
  bounds: ed_classification
  harms: ed_classification
  priors: {noise: 0.04, drift: 0.06, season: 0.07, normal_share: 0.42}
  touches: records revenue_center_code place_of_service_code
  falls: {beyond: 0.65, lasting: 0.75, doubt: 0.88, cause: *kind}
  rises: {beyond: 1.6, lasting: 1.35, doubt: 1.15, touches: copies, cause: *recoded}
  range:
    source: NCHS 434
    by_payer_type: {medicare: [10, .inf], commercial: [4, .inf], medicaid: [8, .inf], other: [4, .inf]}
    margins: [4, 1]
    doubts: true
    if_low: *kind

hospital_outpatients_per_1000: &facility
  <<: *service
  title: Number of members in 1,000 who are a hospital's outpatients
  having: bill_type_code LIKE '13%'
  sign_of: service_categories encounters
  touches: records bill_type_code
  range: {min: 5, margins: [.inf, 1], doubts: true, if_low: *kind}

nursing_facility_patients_per_1000:
  <<: *facility
  range: null
  title: Number of members in 1,000 who are in a skilled nursing facility
  having: bill_type_code LIKE '2%'

home_care_patients_per_1000:
  <<: *facility
  range: null
  title: Number of members in 1,000 who have home health or hospice care
  having: SUBSTRING(bill_type_code, 1, 2) IN ('32', '33', '34', '81', '82')

evaluated_patients_per_1000: &procedure
  <<: *service
  title: Number of members in 1,000 who have a visit for evaluation and management
  having: hcpcs_code LIKE '99%'
  sign_of: service_categories provider_attribution quality_measures
  touches: records hcpcs_code

laboratory_patients_per_1000:
  <<: *procedure
  title: Number of members in 1,000 who have a laboratory test
  having: "{is_laboratory}"
  sign_of: service_categories quality_measures

imaging_patients_per_1000:
  <<: *procedure
  title: Number of members in 1,000 who have imaging
  having: hcpcs_code LIKE '7%'
  sign_of: service_categories quality_measures

surgery_patients_per_1000:
  <<: *procedure
  title: Number of members in 1,000 who have a surgical procedure
  having: SUBSTRING(hcpcs_code, 1, 1) BETWEEN '1' AND '6' AND hcpcs_code <> '36415'
  sign_of: service_categories

paid_per_evaluation: &price
  title: Price of a line for evaluation and management
  unit: $
  of: row
  where: hcpcs_code LIKE '99%' AND paid_amount > 0
  value: LN(paid_amount)
  scale: logarithm
  priors: {noise: 0.05, drift: 0.08, january: 0.15, benefit_year: 1}
  column: paid_amount
  impact: price
  falls: {beyond: 0.6, lasting: 0.7, doubt: 0.8, cause: &scaled "Are those amounts scaled, or from the wrong column?"}
  rises: {beyond: 1.65, lasting: 1.4, doubt: 1.25, cause: *scaled}

paid_per_outpatient_line:
  <<: *price
  title: Price of a hospital's outpatient line
  where: bill_type_code LIKE '13%' AND paid_amount > 0
