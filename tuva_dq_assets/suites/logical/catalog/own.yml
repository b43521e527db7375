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
  stay_as_professional:
    description: A claim with a hospital's inpatient bill type is marked professional, so Tuva does not take it for a stay.
    input_columns: claim_type
    applies_when: bill_type_code LIKE '11_'
    fails_when: claim_type = 'professional'
  apr_drg_malformed:
    description: An APR-DRG is not three digits, so Tuva does not know it. Is its severity attached?
    input_columns: drg_code
    applies_when: drg_code_type = 'apr-drg' AND drg_code IS NOT NULL
    fails_when: LENGTH(drg_code) <> 3 OR drg_code NOT BETWEEN '001' AND '956'
  icd_9_diagnosis: &icd_9
    description: The diagnoses are ICD-9, which Tuva's risk scores, readmissions and groupers do not read.
    input_columns: diagnosis_code_type
    applies_when: diagnosis_code_1 IS NOT NULL
    fails_when: diagnosis_code_type = 'icd-9-cm'
  icd_9_after_2015:
    <<: *icd_9
    description: The diagnoses are ICD-9, on a claim from after ICD-10 took its place.
    input_columns: diagnosis_code_1
    fails_when: diagnosis_code_type = 'icd-9-cm' AND claim_start_date >= CAST('2015-10-01' AS DATE)
  # Tuva's terminology has the categories too, so its own test passes them. Its groupers do not.
  diagnosis_code_1_cut:
    description: diagnosis_code_1 is a heading of ICD-10-CM, and no whole code. Was it cut short?
    input_columns: diagnosis_code_1
    applies_when: diagnosis_code_type = 'icd-10-cm' AND diagnosis_code_1 IS NOT NULL
    fails_when: >-
      LENGTH(diagnosis_code_1) = 3 AND STR_POSITION('{whole}', diagnosis_code_1) = 0
      OR {dotless} IN (SELECT SUBSTRING(REPLACE(code, '.', ''), 1, 4) FROM icd_10_cm WHERE LENGTH(REPLACE(code, '.', '')) > 4)
      AND STR_POSITION('{divided}', {dotless}) = 0
    column: diagnosis_code_1
    # The codes of four characters that were whole before they were divided.
    divided: >-
      A047 A848 B373 B600 B880 C860 C861 C862 C863 C864 C865 C866 C880 C882 C883 C884 C888 C889 C962 D139 D470 D481 D495
      D552 D591 D593 D680 D721 D813 D848 E208 E340 E343 E668 E708 E728 E748 E780 E784 E798 E858 E872 E881 F328 F348 F438
      F502 F508 G111 G378 G513 G710 G712 G908 G933 G960 G968 H018 H540 H542 H578 H814 I208 I248 I272 I313 I348 I471 I472
      I481 I482 I602 I638 I711 I712 I713 I714 I715 I716 J156 J985 K040 K060 K088 K208 K209 K210 K228 K352 K353 K522 K550
      K565 K593 K598 K603 K604 K605 K613 K740 K830 K850 K851 K852 K853 K858 K859 K868 K904 K913 L298 L661 L668 M311 M358
      M545 M659 M791 N042 N062 N141 N183 N358 N359 N423 N508 N800 N801 N802 N803 N804 N805 N830 N831 N834 N906 N941 O000
      O001 O002 O008 O009 O337 O702 O860 O904 P027 P041 P048 P283 P284 P293 P742 P743 P744 P838 P918 Q211 Q212 Q238 Q252
      Q254 Q447 Q512 Q660 Q661 Q662 Q663 Q664 Q667 Q669 Q750 Q796 Q858 Q871 Q898 Q935 Q998 R102 R312 R358 R633 R740 R768
      R827 R828 R934 R938 R972 T148 Y771 Z048 Z058 Z134 Z283 Z298 Z408 Z590 Z591 Z594 Z597 Z598 Z841 Z915
    # The codes that have been whole with three characters in some year.
    whole: >-
      A09 A33 A34 A35 A46 A55 A57 A58 A64 A65 A70 A78 A86 A89 A90 A91 A94 A99 B03 B04 B09 B20 B49 B54 B59 B64 B72 B75
      B79 B80 B86 B89 B91 B92 C01 C07 C12 C19 C20 C23 C33 C37 C52 C55 C58 C61 C73 D34 D45 D62 D65 D66 D67 D71 D77 E02
      E15 E35 E40 E41 E42 E43 E45 E46 E52 E54 E58 E59 E60 E65 E68 F04 F05 F09 F21 F22 F23 F24 F28 F29 F39 F42 F53 F54
      F59 F66 F69 F70 F71 F72 F73 F78 F79 F82 F88 F89 F99 G01 G02 G07 G08 G09 G10 G14 G20 G26 G35 G53 G55 G59 G63 G64
      G92 G94 H22 H28 H32 H36 H42 I00 I10 I32 I38 I39 I41 I43 I52 I5A I76 I81 I96 J00 J13 J14 J17 J22 J36 J40 J42 J60
      J61 J64 J65 J80 J82 J90 J99 K23 K30 K36 K37 K67 K77 K87 L00 L14 L22 L26 L42 L45 L52 L54 L62 L80 L83 L84 L86 L88
      L99 N08 N10 N12 N16 N19 N22 N23 N29 N33 N37 N51 N61 N62 N63 N72 N74 N86 N96 O68 O76 O80 O82 O85 O94 P09 P53 P60
      P84 P90 P95 Q02 R05 R12 R17 R21 R32 R34 R37 R42 R51 R52 R54 R55 R58 R61 R64 R69 R75 R81 R99 T07 Y09 Y66 Y69 Y95
      Z08 Z09 Z21 Z23 Z36 Z66

pharmacy_claim:
  enrollment_key_null: *unmatchable
  # Tuva's own test goes by the paid date, as its flag of enrollment does. Its PMPM goes by this one.
  not_enrolled_when_dispensed:
    shape: covered
    date: COALESCE(dispensing_date, paid_date)
    date_words: dispensing
    input_columns: person_id member_id payer plan dispensing_date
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
  # Tuva's tests of sex pass `unknown`, and cannot run on the column's earlier name.
  sex_unknown:
    description: sex is unknown, so the member gets no risk score.
    input_columns: sex
    applies_when: &scored COALESCE(LOWER(payer_type), 'medicare') = 'medicare'
    fails_when: sex = 'unknown'
  gender_not_male_or_female:
    description: gender is neither male nor female, in lower case.
    input_columns: gender
    applies_when: "{filter}"
    fails_when: COALESCE(gender, 'unknown') NOT IN ('male', 'female')
  entitlement_code_invalid:
    description: >-
      original_reason_entitlement_code is not 0 to 3, or is null beside an unknown medicare_status_code, so the member gets
      no risk score.
    input_columns: original_reason_entitlement_code medicare_status_code
    applies_when: *scored
    fails_when: >-
      original_reason_entitlement_code NOT IN ('0', '1', '2', '3')
      OR original_reason_entitlement_code IS NULL AND medicare_status_code NOT IN ('10', '11', '20', '21', '31')
  enrollment_status_invalid:
    description: enrollment_status is not New, Continuing or Institutional, so the member gets no risk score.
    input_columns: enrollment_status
    applies_when: *scored
    fails_when: enrollment_status NOT IN ('New', 'Continuing', 'Institutional')
