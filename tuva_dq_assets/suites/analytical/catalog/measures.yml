# The measures, in the order in which they are judged: the plainest causes first. `entries.py` describes each key.
#
# A bound is a ratio to normal, or for a share a difference on the arcsine scale, which is Cohen's h.
# A payer may leave out the lines that it denied. Lines that are lost from a claim's end leave no gap.
skipped_line_share:
  title: Line numbers that are skipped
  tables: medical_claim
  value: skipped_lines
  per: inner_lines
  sign_of: financial_pmpm service_categories
  says: "{share} of the line numbers that should stand before the last are missing from the {claims}"
  touches: records
  impact: lost
  ceiling: {kind: volume_drop, share: 0.1, least: 30, of_people: 0.03, severe: 0.3, cause: &lost_lines "Does a filter or a join drop some lines?"}

repeated_header_share:
  title: Claims for several services that are paid the same on every line
  tables: medical_claim
  where: "{is_varied} AND NOT {is_unpaid}"
  value: "{is_even}"
  says: "{share} of the {claims} for several services are paid the same on every line"
  column: paid_amount
  impact: repeated_excess
  explained_by: skipped_line_share
  # One person's therapy may be two services at one price, week after week.
  ceiling:
    kind: header_amount_repeated
    share: 0.15
    least: 4
    of_people: 0.15
    in_any_table: true
    severe_paid: 0.1
    cause: Was the claim's total joined to its lines?

# A payer may put the whole payment on the line of revenue code 0001, and then puts none on the others.
total_line_share:
  title: Claims whose total line is paid as much again as their other lines
  tables: medical_claim
  value: "{is_totalled}"
  says: "{share} of the {claims} have a total line that repeats what their other lines are paid"
  column: paid_amount
  impact: total_lines_paid
  ceiling:
    {kind: header_amount_repeated, share: 0.02, least: 4, in_any_table: true, severe_paid: 0.1, cause: "Should revenue code 0001 be left out?"}

exact_copy_share: &copies
  title: Claims that repeat a service at the same amount
  of: repeated claim
  value: "{is_copy} AND spread < 0.005"
  per: claims
  shown: [copies, claims]
  says: "{share} of the {claims} repeat a service under a new claim id"
  column: claim_id
  touches: copies
  impact: copies_paid
  # Dialysis and therapy can repeat a service within a day, so many people must have copies.
  ceiling: &copied
    {kind: duplicate_claims, share: 0.02, of_people: 0.03, severe: 0.08, cause: "Were they sent again, or are adjustments not resolved?"}

copy_share:
  <<: *copies
  title: Claims that repeat a service
  value: copies
  explained_by: exact_copy_share
  ceiling: {<<: *copied, share: 0.09, of_people: 0.1}

# The last digit of a bill type is 7 on a replacement, so even a few are sure to be copies.
kept_original_share:
  <<: *copies
  title: Replacement claims whose original still stands
  tables: medical_claim
  value: "{is_copy} AND COUNT(CASE WHEN bill_type_code LIKE '__7' THEN 1 END) > 0"
  says: "{share} of the {claims} repeat a service, some as a replacement whose original still stands"
  explained_by: exact_copy_share copy_share
  ceiling: {<<: *copied, cause: "Are adjustments resolved to their final version?"}

negative_share:
  title: Claims that are negative and cancel none
  value: negative_claims
  less: reversals
  per: claims
  says: "{share} of the {claims} are negative"
  column: paid_amount
  impact: price
  ceiling: {kind: amount_shift, share: 0.2, least: 20, severe: 0.2, cause: "Is the sign reversed?"}

reversal_share:
  title: Claims that a negative twin cancels
  value: reversals
  per: paid_claims
  says: "{share} of the {claims} are cancelled by a negative twin"
  column: paid_amount
  touches: copies
  explained_by: negative_share
  ceiling: {kind: reversals, share: 0.045, severe: 0.2, cause: "Are adjustments netted? Until they are, claims are overcounted."}

# It needs no normal month to compare with.
twin_line_share:
  title: Short claims whose lines are identical
  where: "{is_twin} OR COUNT(*) = 1"
  value: "{is_twin}"
  shown: [twin_lines, twins]
  says: "every single-line claim among the {claims} now has two or three identical lines"
  touches: copies
  impact: proportional
  # Facilities bill one service day by day.
  ceiling:
    {kind: volume_spike, share: 0.9, least: 30, of_claims: 0.1, severe: 0, normal_in: institutional, cause: "Does a join fan out?"}

lines_per_claim:
  title: Lines per claim
  value: lines
  per: claims
  scale: mean
  priors: {drift: 0.01, noise: 0.03}
  says: "lines per claim on {claims} are {against_normal}"
  touches: copies
  impact: proportional
  sign_of: financial_pmpm service_categories
  explained_by: twin_line_share skipped_line_share
  regroups: claims_per_member
  peers: 0.6
  falls: {kind: volume_drop, beyond: 0.75, lasting: 0.85, doubt: 0.9, severe: 0.62, touches: records, cause: *lost_lines}
  rises: {kind: volume_spike, beyond: 1.5, lasting: 1.35, doubt: 1.12, severe: 1.7, cause: "Does a join fan out?"}

unpaid_share:
  title: Claims that are paid nothing
  value: unpaid_claims
  per: claims
  priors: {drift: 0.02, benefit_year: 3}
  says: "{share} of the {claims} are paid nothing"
  column: paid_amount
  impact: price
  ceiling: {kind: amount_shift, share: 0.55, least: 20, severe: 0, cause: &unmapped "Is paid_amount mapped for them?"}
  rises: {kind: amount_shift, beyond: 0.65, doubt: 0.35, severe: 0, cause: *unmapped}

# A few huge claims do not move the mean of the logarithms.
geometric_mean_paid:
  title: Geometric mean of what a claim is paid
  unit: $
  value: log_paid
  per: paid_claims
  scale: logarithm
  believable: [10, 1500]
  priors: {benefit_year: 1}
  shown: [paid, claims]
  says: "paid per claim on {claims} is {against_normal}"
  says_typical: "the typical claim among the {claims} is paid {against_normal}, though their mean does not show it,"
  column: paid_amount
  impact: price
  explained_by: repeated_header_share total_line_share negative_share twin_line_share skipped_line_share lines_per_claim unpaid_share
  sign_of: financial_pmpm pharmacy
  bounds: paid_amount
  peers: 0.4
  falls:
    {kind: amount_shift, beyond: 0.57, lasting: 0.74, doubt: 0.85, severe: 0.62, cause: &column "Is it the wrong column?", hundredfold: "Was it divided by 100?"}
  rises: {kind: amount_shift, beyond: 1.75, lasting: 1.35, doubt: 1.18, severe: 1.6, cause: *column, hundredfold: "Is it in cents?"}

claims_per_member: &volume
  title: Claims per member
  is_charted: true
  value: claims
  less: copies reversals reversals
  per: member_month
  by_paid_month: true
  bounds: records
  priors: &losses {normal_share: 0.42}
  says: "{claims} per member are {against_normal}"
  says_none: there are no {claims}
  impact: volume
  # Winter and February stay within the bounds of a short span.
  falls: {kind: volume_drop, beyond: 0.69, lasting: 0.77, doubt: 0.85, severe: 0.62, touches: records, cause: "Was a file left out?"}
  rises: {kind: volume_spike, beyond: 1.55, lasting: 1.35, doubt: 1.2, severe: 1.7, touches: copies, cause: "Was a file loaded twice?"}

claims_per_month: &monthly
  <<: *volume
  title: Claims per month
  per: month
  priors: {<<: *losses, drift: 0.2}
  says: "{claims} are {against_normal}"

# Immunizations follow the seasons too closely.
records_per_month:
  <<: *monthly
  title: Records per month, without vaccinations
  tables: appointment condition encounter lab_result medication observation procedure
  is_charted: false
  by_paid_month: false
  of: person
  value: "{other_records}"
  less: ""
  impact: null

institutional_share: &mix
  title: Share of claims that are institutional
  tables: medical_claim
  value: segment = 'institutional'
  segment: institutional
  column: claim_type
  touches: claim_type records
  range: &absent
    min: 0.005
    severe: 1
    says: "{share} of the medical claims are institutional"
    if_low: Was a claim type left out, or is claim_type mapped to other words?

professional_share:
  <<: *mix
  title: Share of claims that are professional
  value: segment = 'professional'
  segment: professional
  range: {<<: *absent, min: 0.1, says: "{share} of the medical claims are professional"}

# Stays are too few to move the count of claims, and are often a third of the money.
stays_per_1000:
  title: Inpatient stays a year per 1,000 members
  tables: medical_claim
  of: person
  value: stays
  per: member_month
  times: 12000
  segment: institutional
  is_of_stays: true
  priors: *losses
  says: inpatient stays per member are {against_normal}
  says_none: there are next to no inpatient stays
  impact: volume
  paid: stays_paid
  needs: bill_type_code
  sign_of: encounters financial_pmpm
  bounds: readmissions ahrq_measures
  explained_by: claims_per_member
  falls:
    {kind: volume_drop, beyond: 0.45, doubt: 0.85, severe: 1, touches: records, cause: "Were inpatient claims left out, or have they lost their marks?"}
  # Each bound is about five times from the usual rate.
  range:
    source: MEPS 2018
    by_payer_type: {medicare: [30, 1200], commercial: [6, 500], medicaid: [10, 800], other: [6, 1200]}
    column: bill_type_code
    touches: bill_type_code records
    says: there are {figure} admissions a year per 1,000 members, which is not believable of {payers},
    if_low: Were inpatient claims left out?
    if_high: Are outpatient claims marked as inpatient?

# It is only ever a doubt, since the mix of stays can move it a long way.
geometric_mean_paid_per_stay:
  title: Geometric mean of what a stay is paid
  tables: medical_claim
  unit: $
  where: "{is_stay} AND {is_paid}"
  value: LN({paid})
  scale: logarithm
  shown: [stay_claims_paid, stay_claims]
  is_of_stays: true
  priors: {<<: *losses, noise: 0.12}
  says: paid per inpatient stay is {against_normal}
  says_typical: the typical inpatient stay is paid {against_normal}
  column: paid_amount
  impact: price
  explained_by: geometric_mean_paid
  falls: {kind: amount_shift, doubt: 0.7}

unlinked_share:
  title: People with a claim who are not enrolled
  # It counts people, since one sick member can have most of a small source's claims.
  of: person
  value: unlinked
  per: people
  needs_roster: true
  says: "{share} of the people with {claims} are not enrolled"
  column: person_id
  touches: person_id enrolled
  impact: unlinked_paid
  ceiling:
    {kind: linkage_drop, share: 0.08, least: 11, least_people: 3, severe: 0.2, cause: "Did the format of the ids change, or is a roster missing?"}

paid_per_member_month: &pmpm
  title: Paid per member month
  tables: medical_claim
  is_charted: true
  unit: $
  of: person
  value: paid
  per: member_month
  priors: {noise: 0.1, benefit_year: 2}
  says: paid per member month on {claims} is {against_normal}
  column: paid_amount
  impact: proportional
  explained_by: repeated_header_share total_line_share negative_share twin_line_share lines_per_claim geometric_mean_paid
  falls: {beyond: 0.35, lasting: 0.5, cause: "Are the costly claims missing, or paid too little?"}
  rises: {beyond: 3, lasting: 2, cause: "Are some amounts far too large?"}
  sign_of: financial_pmpm semantic_layer
  # Medicare's spans Medicare Advantage too.
  range: &reference
    source: Tuva 2024
    by_payer_type: {medicare: [400, 1300], commercial: [300, 900], medicaid: [150, 450], other: [150, 1300]}
    margins: [4, 3]
    severe: 3
    says: "{claims} come to {figure} per member month, where {payers} has {low} to {high},"
    if_low: Are claims missing, or amounts scaled down?
    if_high: Are amounts in cents, or members missing?

pharmacy_paid_per_member_month:
  <<: *pmpm
  tables: pharmacy_claim
  sign_of: financial_pmpm pharmacy semantic_layer
  # Many members have no pharmacy benefit, or have it with another payer.
  range:
    <<: *reference
    by_payer_type: {medicare: [80, 300], commercial: [60, 150], medicaid: [30, 90], other: [30, 300]}
    margins: [10, 5]
    severe: 1.3

paid_per_institutional_claim: &price
  title: Paid per institutional claim
  tables: medical_claim
  unit: $
  where: segment = 'institutional' AND {is_paid}
  value: "{paid}"
  segment: institutional
  column: paid_amount
  range: &scaled {min: 50, severe: 1, says: "{claims} are paid {figure} on average", if_low: "Are amounts scaled down?"}

paid_per_professional_claim:
  <<: *price
  title: Paid per professional claim
  where: segment = 'professional' AND {is_paid}
  segment: professional
  range: {<<: *scaled, min: 10}

days_supply_per_fill:
  title: Days of supply per fill
  tables: pharmacy_claim
  of: row
  where: days_supply > 0
  value: days_supply
  says: the days of supply of a fill are {against_normal}
  column: days_supply
  sign_of: pharmacy
  # A plan that moves to fills of 90 days can raise it by half.
  falls: {beyond: 0.6, cause: *column}
  rises: {beyond: 1.7, cause: *column}

# `kinds/enrollment.py` counts and judges it.
members: {title: Members, tables: eligibility, is_charted: true, of: roster, bounds: records}
