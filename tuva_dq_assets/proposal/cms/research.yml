# The Research Identifiable Files, in CCW's names and those of CMS's synthetic files, and the Limited Data Sets.
# The format is in shared.yml. The rules are those of Tuva's connector for the Limited Data Sets.

terms:
  beneficiary: [BENE_ID, DESY_SORT_KEY]
  claim_number: [CLM_ID, CLAIM_NO]
  # Numbers begin anew in each year's files, and in those of each type of claim.
  claim_year: cast(year(date_of(CLM_THRU_DT)) as text)
  claim:
    - "{claim_number} || {claim_year} || coalesce(NCH_CLM_TYPE_CD, '')"
    - "{claim_number} || {claim_year}"
    - "{claim_number}"
  day_of_line: [REV_CNTR_DT, LINE_1ST_EXPNS_DT, LINE_LAST_EXPNS_DT]
  principal_diagnosis: [PRNCPAL_DGNS_CD, ICD_DGNS_CD1, LINE_ICD_DGNS_CD]
  # ICD-10 began in October 2015, and only V and E begin codes of both revisions.
  is_icd_9: >-
    left({principal_diagnosis}, 1) between '0' and '9'
    or (left({principal_diagnosis}, 1) in ('V', 'E') and date_of(CLM_THRU_DT) < cast('2015-10-01' as date))
  year: [RFRNC_YR, BENE_ENROLLMT_REF_YR, REFERENCE_YEAR]
  month_of_summary: try_cast({year} || '-' || lpad(cast(line_number as text), 2, '0') || '-01' as date)
  day_of_death: [DEATH_DT, BENE_DEATH_DT, DATE_OF_DEATH]

anchors:
  person: &person
    person_id: "{beneficiary}"
    member_id: "{beneficiary}"
    payer: "'medicare'"
    plan: "'medicare'"
  same_claim: &same_claim [CLM_ID, CLAIM_NO, BENE_ID, DESY_SORT_KEY, CLM_THRU_DT]
  claims: &claims
    table: medical_claim
    repeats: claim
    guesses:
      paid_date: it is the day of the weekly processing, the nearest that the file has to a day of payment
    remarks:
      where: denied claims are left out
      repeats: a claim that a later file sends again replaces the earlier one
  claim: &claim
    <<: *person
    claim_id: "{claim}"
    claim_start_date:
      - CLM_FROM_DT
      - coalesce(min(date_of({day_of_line})) over (partition by {claim}), date_of(CLM_THRU_DT))
      - coalesce(CLM_ADMSN_DT, CLM_THRU_DT)
      - CLM_THRU_DT
    claim_end_date: CLM_THRU_DT
    claim_line_start_date: "{day_of_line}"
    hcpcs_code: HCPCS_CD
    hcpcs_modifier_1: HCPCS_1ST_MDFR_CD
    hcpcs_modifier_2: HCPCS_2ND_MDFR_CD
    hcpcs_modifier_3: HCPCS_3RD_MDFR_CD
    hcpcs_modifier_4: HCPCS_4TH_MDFR_CD
    paid_date: NCH_WKLY_PROC_DT
    diagnosis_code_type: case when {is_icd_9} then 'icd-9-cm' when {principal_diagnosis} is not null then 'icd-10-cm' end
    diagnosis_code_1: "{principal_diagnosis}"
    diagnosis_code_N: ICD_DGNS_CD{n}
  institutional: &institutional
    <<: *claims
    where: CLM_MDCR_NON_PMT_RSN_CD is null
    columns:
      <<: *claim
      claim_line_number: ["coalesce(line.CLM_LINE_NUM, '1')", CLM_LINE_NUM, "1"]
      claim_type: "'institutional'"
      claim_line_end_date: REV_CNTR_DT
      admission_date: CLM_ADMSN_DT
      discharge_date: NCH_BENE_DSCHRG_DT
      admit_source_code: CLM_SRC_IP_ADMSN_CD
      admit_type_code: CLM_IP_ADMSN_TYPE_CD
      discharge_disposition_code: lpad(PTNT_DSCHRG_STUS_CD, 2, '0')
      bill_type_code: CLM_FAC_TYPE_CD || CLM_SRVC_CLSFCTN_TYPE_CD || CLM_FREQ_CD
      drg_code_type: case when right('00' || CLM_DRG_CD, 3) <> '000' then 'ms-drg' end
      drg_code: nullif(right('00' || CLM_DRG_CD, 3), '000')
      revenue_center_code: REV_CNTR
      service_unit_quantity: REV_CNTR_UNIT_CNT
      rendering_npi: ["coalesce(RNDRNG_PHYSN_NPI, AT_PHYSN_NPI)", AT_PHYSN_NPI]
      billing_npi: ORG_NPI_NUM
      facility_npi: ORG_NPI_NUM
      # Stays have no payment by line, and elsewhere the lines need not add up to the claim's.
      paid_amount: once(CLM_PMT_AMT)
      charge_amount: once(CLM_TOT_CHRG_AMT)
      coinsurance_amount: [once(NCH_BENE_PTA_COINSRNC_LBLTY_AM), once(NCH_BENE_PTB_COINSRNC_AMT)]
      deductible_amount: [once(NCH_BENE_IP_DDCTBL_AMT), once(NCH_BENE_PTB_DDCTBL_AMT)]
      diagnosis_poa_N: CLM_POA_IND_SW{n}
      procedure_code_type: case when length(ICD_PRCDR_CD1) = 7 then 'icd-10-pcs' when ICD_PRCDR_CD1 is not null then 'icd-9-pcs' end
      procedure_code_N: ICD_PRCDR_CD{n}
      procedure_date_N: PRCDR_DT{n}
  professional: &professional
    <<: *claims
    where: coalesce(CARR_CLM_PMT_DNL_CD, '1') not in ('0', '00')
    columns:
      <<: *claim
      claim_line_number: ["coalesce(line.LINE_NUM, '1')", "coalesce(line.CLM_LINE_NUM, '1')", LINE_NUM, CLM_LINE_NUM, "1"]
      claim_type: "'professional'"
      claim_line_end_date: LINE_LAST_EXPNS_DT
      place_of_service_code: LINE_PLACE_OF_SRVC_CD
      service_unit_quantity: LINE_SRVC_CNT
      rendering_npi: PRF_PHYSN_NPI
      billing_npi: ["coalesce(CARR_CLM_BLG_NPI_NUM, ORG_NPI_NUM)", CARR_CLM_BLG_NPI_NUM, ORG_NPI_NUM, PRVDR_NPI]
      billing_tin: TAX_NUM
      paid_amount: [LINE_NCH_PMT_AMT, CLM_PMT_AMT]
      allowed_amount: [LINE_ALOWD_CHRG_AMT, once(NCH_CARR_CLM_ALOWD_AMT)]
      charge_amount: [LINE_SBMTD_CHRG_AMT, once(NCH_CARR_CLM_SBMTD_CHRG_AMT)]
      coinsurance_amount: LINE_COINSRNC_AMT
      deductible_amount: LINE_BENE_PTB_DDCTBL_AMT
  summary: &summary
    table: eligibility
    lines:
      BUY_IN: [MDCR_ENTLMT_BUYIN_IND_*, MDCR_ENTLMT_BUYIN_*_IND, ENTITLEMENT_BUY_IN_IND*, BENE_MDCR_ENTLMT_BUYIN_IND_*]
      HMO: [HMO_IND_*, HMO_*_IND, HMO_INDICATOR*, BENE_HMO_IND_*]
      DUAL_STATUS: DUAL_STUS_CD_*
      MEDICARE_STATUS: MDCR_STATUS_CODE_*
    months_by: BUY_IN
    # A 3 or a C is both parts, and an HMO code of 4 is a demonstration within fee-for-service.
    where:
      - BUY_IN in ('3', 'C')
      - coalesce(HMO, '0') in ('0', '4')
      - "{not_after_death}"
    repeats: latest
    remarks:
      lines: a row for each month of the year
      where: only months with Parts A and B, and outside Medicare Advantage
      repeats: a month that a later file sends again replaces the earlier one
    terms:
      not_after_death: "coalesce(date_of({day_of_death}) >= {month_of_summary}, true)"
    columns:
      <<: *person
      enrollment_start_date: ["{month_of_summary}", "{year} || '-01-01'"]
      enrollment_end_date:
        - last_day({month_of_summary})
        - if(cast(year(date_of({day_of_death})) as text) = {year}, {day_of_death}, {year} || '-12-31')
        - "{year} || '-12-31'"
      payer_type: "'medicare'"
      first_name: BENE_GVN_NAME
      middle_name: BENE_MDL_NAME
      last_name: BENE_SRNM_NAME
      address: DRVD_LINE_1_ADR
      city: CITY_NAME
      state: STATE_CD
      zip_code: [BENE_ZIP_CD, ZIP_CD]
      sex: "{sex}"
      gender: "{sex}"
      race: "{race}"
      birth_date:
        - BENE_BIRTH_DT
        - cast(try_cast({year} as integer) - try_cast(AGE as integer) as text) || '-01-01'
      death_date: "{day_of_death}"
      death_flag: if({day_of_death} is null, 0, 1)
      original_reason_entitlement_code: [BENE_ENTLMT_RSN_ORIG, ENTLMT_RSN_ORIG, ORIG_REASON_FOR_ENTITLEMENT]
      dual_status_code: [DUAL_STATUS, META_DUAL_ELGBL_STUS_JAN_CD]
      medicare_status_code: [MEDICARE_STATUS, BENE_MDCR_STATUS_CD]

layouts:
  RIF institutional claims:
    <<: *institutional
    marks: CLM_FAC_TYPE_CD CLM_SRVC_CLSFCTN_TYPE_CD CLM_PMT_AMT REV_CNTR

  RIF or LDS institutional claims:
    <<: *institutional
    marks: CLM_FAC_TYPE_CD CLM_SRVC_CLSFCTN_TYPE_CD CLM_PMT_AMT
    join: {name: line, of: RIF or LDS revenue centers, using: *same_claim}

  RIF or LDS revenue centers: {marks: CLM_LINE_NUM REV_CNTR}

  RIF carrier or DME claims:
    <<: *professional
    marks: CARR_CLM_PMT_DNL_CD LINE_NCH_PMT_AMT

  RIF or LDS carrier or DME claims:
    <<: *professional
    marks: CARR_CLM_PMT_DNL_CD CLM_PMT_AMT
    join: {name: line, of: RIF or LDS carrier or DME lines, using: *same_claim}

  RIF or LDS carrier or DME lines:
    <<: *professional
    marks: LINE_NCH_PMT_AMT

  RIF Part D events:
    table: pharmacy_claim
    marks: PDE_ID PROD_SRVC_ID CVRD_D_PLAN_PD_AMT
    where: coalesce(ADJSTMT_DLTN_CD, 'A') <> 'D'
    repeats: claim
    remarks:
      where: deleted events are left out
      repeats: an event that a later file sends again replaces the earlier one
    guesses:
      allowed_amount: it is the drug's whole cost, the nearest that the file has to an allowed amount
      copayment_amount: it is all that the patient paid, deductible and coinsurance too
    columns:
      <<: *person
      claim_id: PDE_ID
      claim_line_number: "1"
      prescribing_provider_npi: case when PRSCRBR_ID_QLFYR_CD in ('01', '1') then PRSCRBR_ID end
      dispensing_provider_npi: case when SRVC_PRVDR_ID_QLFYR_CD in ('01', '1') then SRVC_PRVDR_ID end
      dispensing_date: SRVC_DT
      ndc_code: PROD_SRVC_ID
      quantity: round(try_cast(QTY_DSPNSD_NUM as double))
      days_supply: DAYS_SUPLY_NUM
      refills: FILL_NUM
      paid_date: PD_DT
      paid_amount: CVRD_D_PLAN_PD_AMT
      allowed_amount: TOT_RX_CST_AMT
      copayment_amount: PTNT_PAY_AMT

  RIF beneficiary summary: {<<: *summary, marks: RFRNC_YR BENE_BIRTH_DT}
  RIF master beneficiary summary: {<<: *summary, marks: BENE_ENROLLMT_REF_YR BENE_BIRTH_DT}
  LDS master beneficiary summary:
    <<: *summary
    marks: DESY_SORT_KEY REFERENCE_YEAR
    guesses:
      birth_date: the file has only an age, so this is the first of January of the year that it implies

  RIF beneficiary history: {marks: BENE_ENTLMT_RSN_ORIG BENE_CRNT_HIC_NUM EFCTV_BGN_DT, ignored: true}
  Synthea's count of claims: {marks: BENE_ID CARRIER_CLAIMS INPATIENT_CLAIMS PDE_CLAIMS, ignored: true}
  RIF or LDS condition codes: {marks: NCH_CLM_TYPE_CD CLM_RLT_COND_CD RLT_COND_CD_SEQ, ignored: true}
  RIF or LDS occurrence codes: {marks: NCH_CLM_TYPE_CD CLM_RLT_OCRNC_CD RLT_OCRNC_CD_SEQ, ignored: true}
  RIF or LDS span codes: {marks: NCH_CLM_TYPE_CD CLM_SPAN_CD RLT_SPAN_CD_SEQ, ignored: true}
  RIF or LDS value codes: {marks: NCH_CLM_TYPE_CD CLM_VAL_CD RLT_VAL_CD_SEQ, ignored: true}
  RIF or LDS demonstration codes: {marks: NCH_CLM_TYPE_CD DEMO_ID_NUM DEMO_ID_SQNC_NUM, ignored: true}
