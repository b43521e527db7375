# The synthetic public use files of 2008 to 2010, DE-SynPUF. The format is in shared.yml.

terms:
  # CMS's own files have the year only in their names.
  synpuf_year:
    - left(BENE_YEAR, 4)
    - >-
      case when contains(file_name, '2008') then '2008' when contains(file_name, '2009') then '2009'
      when contains(file_name, '2010') then '2010' end
  months_of_part_a: try_cast(BENE_HI_CVRAGE_TOT_MONS as double)
  months_of_part_b: try_cast(BENE_SMI_CVRAGE_TOT_MONS as double)
  months_covered: cast(if({months_of_part_a} > {months_of_part_b}, {months_of_part_a}, {months_of_part_b}) as integer)
  last_month: coalesce(month(date_of(BENE_DEATH_DT)), 12)
  first_month: if({last_month} > {months_covered}, {last_month} - {months_covered} + 1, 1)
  # A claim with more than 45 codes goes on in a second row, its second segment, which may lack the claim's dates.
  place_in_claim: 45 * (cast(try_cast(SEGMENT as double) as integer) - 1) + cast(line_number as integer)
  rest_of_cost: try_cast(TOT_RX_CST_AMT as decimal(18, 2)) - try_cast(PTNT_PAY_AMT as decimal(18, 2))

anchors:
  person: &person
    person_id: DESYNPUF_ID
    member_id: DESYNPUF_ID
    payer: "'medicare'"
    plan: "'medicare'"
  resent: &resent a claim that a later file sends again replaces the earlier one
  claim: &claim
    <<: *person
    claim_id: CLM_ID
    hcpcs_code: HCPCS

layouts:
  DE-SynPUF beneficiary summary:
    table: eligibility
    marks: DESYNPUF_ID BENE_HI_CVRAGE_TOT_MONS BENE_SMI_CVRAGE_TOT_MONS
    # Its months in an HMO count, as their members were given claims like anyone else.
    where: "{months_covered} > 0"
    repeats: latest
    remarks:
      where: a year without Part A or Part B is left out
      repeats: a year that a later file sends again replaces the earlier one
    guesses:
      enrollment_start_date: &counted the file only counts the months, so they are taken as the last of the year, or of life
      enrollment_end_date: *counted
    columns:
      <<: *person
      enrollment_start_date: "{synpuf_year} || '-' || lpad(cast({first_month} as text), 2, '0') || '-01'"
      enrollment_end_date: last_day(try_cast({synpuf_year} || '-' || lpad(cast({last_month} as text), 2, '0') || '-01' as date))
      payer_type: "'medicare'"
      sex: "{sex}"
      gender: "{sex}"
      race: "{race}"
      birth_date: BENE_BIRTH_DT
      death_date: BENE_DEATH_DT
      death_flag: if(BENE_DEATH_DT is null, 0, 1)
      esrd_status: case BENE_ESRD_IND when 'Y' then 1 when '0' then 0 end

  DE-SynPUF carrier claims:
    table: medical_claim
    marks: DESYNPUF_ID CLM_ID LINE_NCH_PMT_AMT_1
    lines:
      HCPCS: HCPCS_CD_*
      NPI: PRF_PHYSN_NPI_*
      TIN: TAX_NUM_*
      PAID: LINE_NCH_PMT_AMT_*
      ALLOWED: LINE_ALOWD_CHRG_AMT_*
      COINSURANCE: LINE_COINSRNC_AMT_*
      DEDUCTIBLE: LINE_BENE_PTB_DDCTBL_AMT_*
    repeats: claim
    remarks:
      lines: a claim's lines lie side by side
      repeats: *resent
    columns:
      <<: *claim
      claim_line_number: line_number
      claim_type: "'professional'"
      claim_start_date: CLM_FROM_DT
      claim_end_date: CLM_THRU_DT
      claim_line_start_date: CLM_FROM_DT
      claim_line_end_date: CLM_THRU_DT
      rendering_npi: NPI
      billing_tin: TIN
      paid_amount: PAID
      allowed_amount: ALLOWED
      coinsurance_amount: COINSURANCE
      deductible_amount: DEDUCTIBLE
      diagnosis_code_type: case when ICD9_DGNS_CD_1 is not null then 'icd-9-cm' end
      diagnosis_code_N: ICD9_DGNS_CD_{n}

  DE-SynPUF inpatient or outpatient claims:
    table: medical_claim
    marks: DESYNPUF_ID CLM_ID CLM_PMT_AMT
    lines: {HCPCS: HCPCS_CD_*}
    repeats: claim
    remarks:
      lines: a line for each HCPCS code, and each segment's payment on its first
      repeats: *resent
    columns:
      <<: *claim
      claim_line_number: ["{place_in_claim}", line_number, "1"]
      claim_type: "'institutional'"
      claim_start_date: coalesce(CLM_FROM_DT, max(CLM_FROM_DT) over (partition by CLM_ID))
      claim_end_date: coalesce(CLM_THRU_DT, max(CLM_THRU_DT) over (partition by CLM_ID))
      claim_line_start_date: coalesce(CLM_FROM_DT, max(CLM_FROM_DT) over (partition by CLM_ID))
      claim_line_end_date: coalesce(CLM_THRU_DT, max(CLM_THRU_DT) over (partition by CLM_ID))
      admission_date: coalesce(CLM_ADMSN_DT, max(CLM_ADMSN_DT) over (partition by CLM_ID))
      discharge_date: coalesce(NCH_BENE_DSCHRG_DT, max(NCH_BENE_DSCHRG_DT) over (partition by CLM_ID))
      drg_code_type: case when coalesce(CLM_DRG_CD, max(CLM_DRG_CD) over (partition by CLM_ID)) <> 'OTH' then 'ms-drg' end
      drg_code: nullif(coalesce(CLM_DRG_CD, max(CLM_DRG_CD) over (partition by CLM_ID)), 'OTH')
      rendering_npi: coalesce(AT_PHYSN_NPI, max(AT_PHYSN_NPI) over (partition by CLM_ID))
      paid_amount: once(CLM_PMT_AMT)
      coinsurance_amount: [once(NCH_BENE_PTA_COINSRNC_LBLTY_AM), once(NCH_BENE_PTB_COINSRNC_AMT)]
      deductible_amount: [once(NCH_BENE_IP_DDCTBL_AMT), once(NCH_BENE_PTB_DDCTBL_AMT)]
      diagnosis_code_type: case when coalesce(ICD9_DGNS_CD_1, max(ICD9_DGNS_CD_1) over (partition by CLM_ID)) is not null then 'icd-9-cm' end
      diagnosis_code_N: coalesce(ICD9_DGNS_CD_{n}, max(ICD9_DGNS_CD_{n}) over (partition by CLM_ID))
      procedure_code_type: case when coalesce(ICD9_PRCDR_CD_1, max(ICD9_PRCDR_CD_1) over (partition by CLM_ID)) is not null then 'icd-9-pcs' end
      procedure_code_N: coalesce(ICD9_PRCDR_CD_{n}, max(ICD9_PRCDR_CD_{n}) over (partition by CLM_ID))

  DE-SynPUF Part D events:
    table: pharmacy_claim
    marks: DESYNPUF_ID PDE_ID
    repeats: claim
    remarks:
      repeats: *resent
    guesses:
      paid_amount: it is the drug's whole cost less what the patient paid, and no less than zero
      allowed_amount: it is the drug's whole cost, the nearest that the file has to an allowed amount
      copayment_amount: it is all that the patient paid, deductible and coinsurance too
    columns:
      <<: *person
      claim_id: PDE_ID
      claim_line_number: "1"
      dispensing_date: SRVC_DT
      ndc_code: PROD_SRVC_ID
      quantity: round(try_cast(QTY_DSPNSD_NUM as double))
      days_supply: DAYS_SUPLY_NUM
      paid_amount: if({rest_of_cost} < 0, 0, {rest_of_cost})
      allowed_amount: TOT_RX_CST_AMT
      copayment_amount: PTNT_PAY_AMT
