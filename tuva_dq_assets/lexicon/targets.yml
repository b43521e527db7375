# What a payer may call each of the contract's columns, in the words of `words.yml`. `_N` stands for each position.
#
# shape     What its values must look like; see `shapes.py`.
# names     Phrases, the likeliest first. A file's column needs all of one phrase's words, in any order.
# doubtful  Phrases that give no more than a guess.
# also      Words that make no difference, besides those that the shape and the table allow.
# never     Words that rule it out, besides those in `contrary` and those of the table's other columns.
# prefers   A word that decides between two columns that both fit.
# by_shape  What to do if no name fits, but a column has the shape: `guess` if it alone has, or `ask`.
#
# Of a table: `files` are words of its files' names, and `marks` the columns that set it apart from other tables.

allowed_by_shape:
  id: id number code unique source encrypted hashed
  money: amount total line claim service header source
  date: date time
  month: date
  count: count number amount total id code
  flag: flag code status
  text: name code
  code: code id value standard number

shared:
  person: &person
    person_id:
      shape: id
      names: person | member unique | patient unique | member universal | member master | member internal
      also: member patient master enterprise insurer payer specific
    first_name: {shape: text, names: first name | member first | patient first, doubtful: first, also: &whose member patient person home residence mailing}
    middle_name: {shape: text, names: middle, also: member patient person initial}
    last_name: {shape: text, names: last name | member last | patient last | family name, doubtful: last, also: *whose}
    name_suffix: {shape: text, names: suffix name, doubtful: suffix, also: *whose}
    social_security_number: {shape: nine_digits, names: social security, also: member patient person number}
    address: {shape: text, names: address, prefers: home, also: member patient person home residence mailing line, never: email type}
    city: {shape: text, names: city, prefers: home, also: *whose}
    state: {shape: state, names: state, also: member patient person home residence mailing province zip abbreviation}
    zip_code: {shape: zip, names: zip, prefers: home, also: *whose, never: plus}
    phone: {shape: code, names: phone, also: member patient person home number}
    email: {shape: text, names: email, also: member patient person address}
    sex: &sex {shape: listed, names: sex, also: *whose, by_shape: guess}
    gender: *sex
    race: {shape: listed, names: race, also: member patient person ethnicity name description}
    ethnicity: {shape: listed, names: hispanic | ethnicity, also: member patient person flag latino origin name description}
    birth_date: {shape: date, by_shape: ask, names: birth, also: *whose}
    death_date: {shape: date, names: death, also: *whose}
    death_flag: {shape: listed, names: death flag, also: *whose}

  insured: &insured
    person_id:
      shape: id
      names: person | member unique | patient unique | member universal | member master | member internal
      also: member patient master enterprise insurer payer specific
    member_id:
      shape: id
      names: member id | member number | member | patient id
      doubtful: enrollment id | client id | client number | patient | medicaid id | subscriber id | patient number
      also: insurer plan payer specific internal
      prefers: id
    payer: {shape: label, names: payer name | payer | insurer name, doubtful: insurer | submitter | data submitter, also: name national}
    plan:
      shape: label
      names: plan name | plan | benefit plan | product name
      doubtful: product | plan type | product type | product line | benefit package | insurer type product | plan id | contract id
      also: name health hmo
    data_source: {shape: label, names: data source}
    file_date: {shape: date, names: file date}

  claim: &claim
    claim_id:
      shape: id
      names: claim id | claim number | claim control | claim
      doubtful: original claim | transaction id | event id | document number
      also: payer submitter header control insurer medical pharmacy internal prescription
    claim_line_number:
      shape: line
      names: line number | line sequence | line | claim sequence
      doubtful: sequence | segment
      also: claim service item id number sequence source medical pharmacy
    paid_date:
      shape: date
      by_shape: ask
      names: paid date | paid | check
      doubtful: last paid | adjudicated | remittance | service allowed
      also: claim line header
    paid_amount:
      shape: money
      by_shape: ask
      names: paid | plan paid | net paid | insurer paid | payer paid
      doubtful: net | provider paid | medicaid paid | medicare paid | payer coverage
      also: net plan insurer payer health
      prefers: line
    allowed_amount:
      {shape: money, by_shape: ask, names: allowed | allowed charge, doubtful: eligible | contracted | negotiated | total prescription cost, also: plan, prefers: line}
    charge_amount: {shape: money, by_shape: ask, names: charge | bill amount, doubtful: usual customary, also: provider gross, prefers: line}
    coinsurance_amount: {shape: money, names: coinsurance, also: &sharing member patient paid applied liability, prefers: line}
    copayment_amount: {shape: money, names: copay, doubtful: patient paid, also: *sharing, prefers: line}
    deductible_amount: {shape: money, names: deductible, also: *sharing, prefers: line}
    in_network_flag: {shape: listed, names: in network | network, also: flag status provider plan paid out claim}

  clinical: &clinical
    person_id: {shape: id, names: person}
    patient_id: {shape: id, names: patient id | patient | member id}
    encounter_id: {shape: id, names: encounter | visit id | visit number}
    data_source: {shape: label, names: data source}

  coded: &coded
    source_code: {shape: code, names: source code, doubtful: code | concept}
    source_description: {shape: text, names: source description, doubtful: description | display}
    code_system: &system {shape: listed, names: code system | code type, doubtful: system | vocabulary, also: source}
    source_code_type: *system
    practitioner_id: {shape: id, names: provider}

tables:
  medical_claim:
    files: medical claim professional institutional inpatient outpatient facility insurer
    marks: claim_id hcpcs_code diagnosis_code_N revenue_center_code place_of_service_code bill_type_code drg_code
    columns:
      <<: [*insured, *claim]
      claim_type:
        shape: listed
        names: claim type | form type | claim form | facility professional | institutional professional
        doubtful: claim category | record type | type | claim class
        also: claim flag type
      claim_start_date:
        shape: date
        names: claim start | statement start | header start | claim first
        doubtful: service start | service first
        also: &statement claim service header statement period coverage
      claim_end_date: {shape: date, names: claim end | statement end | header end | claim last, doubtful: service end | service last, also: *statement}
      claim_line_start_date:
        shape: date
        by_shape: ask
        names: line start | line first | service start | service first | service date
        doubtful: start
        also: line service expense
        prefers: line
      claim_line_end_date:
        {shape: date, names: line end | line last | service end | service last, doubtful: end, also: line service expense, prefers: line}
      admission_date: {shape: date, names: admit, also: claim inpatient facility patient}
      discharge_date: {shape: date, names: discharge, also: claim inpatient facility patient member}
      admit_source_code: &admit_source {shape: short_code, names: admit source | point origin, also: claim inpatient}
      admit_type_code: &admit_type {shape: short_code, names: admit type | admit priority, also: claim inpatient}
      discharge_disposition_code: &disposition
        shape: short_code
        names: discharge status | discharge disposition | patient status | patient disposition
        doubtful: discharge code | disposition | patient discharge
        also: patient member claim discharge
      place_of_service_code:
        {shape: place, names: place service | site service, doubtful: place, also: line claim professional cms hcfa nsf}
      bill_type_code: {shape: bill_type, names: bill type, also: claim institutional facility ub hcfa cms}
      drg_code_type: &drg_type {shape: listed, names: drg type | drg system | drg grouper}
      drg_code: &drg {shape: drg, names: drg | diagnosis related group, also: ms apr claim paid final number}
      revenue_center_code: {shape: revenue, names: revenue, also: center line claim ub service, by_shape: guess}
      service_unit_quantity:
        shape: count
        names: unit | quantity | service count
        also: service line claim charge paid unit quantity actual
        never: measure ndc drug
      hcpcs_code:
        shape: hcpcs
        names: hcpcs | procedure
        doubtful: service code
        also: line claim service procedure principal
        by_shape: guess
      hcpcs_modifier_N: {shape: modifier, names: modifier, also: hcpcs procedure line claim service}
      rendering_npi:
        shape: npi
        by_shape: ask
        names: rendering npi | service npi | national rendering provider | national service provider
        doubtful: attending npi | npi | national provider | rendering provider | service provider
        also: &provider provider national npi number claim line individual person
      rendering_tin:
        shape: nine_digits
        names: rendering tax | service tax
        doubtful: provider tax | tax id | tax number
        also: &taxed provider federal number claim line
      billing_npi: {shape: npi, by_shape: ask, names: billing npi | bill npi | national billing provider, doubtful: billing provider | payee npi | vendor npi, also: *provider}
      billing_tin: {shape: nine_digits, names: billing tax | bill tax, doubtful: payee tax | vendor tax, also: *taxed}
      facility_npi: {shape: npi, names: facility npi, doubtful: organization npi | location npi, also: organization location provider national service number claim}
      total_cost_amount: {shape: money, names: total cost}
      diagnosis_code_type: &revision
        shape: listed
        names: diagnosis version | icd version | icd flag | diagnosis code type | icd type | icd qualifier
        doubtful: diagnosis flag | diagnosis qualifier | diagnosis type
        also: icd diagnosis flag principal claim version procedure
      diagnosis_code_N:
        {shape: diagnosis, names: diagnosis, doubtful: icd, also: icd cm claim header principal other, by_shape: guess}
      diagnosis_poa_N: {shape: poa, names: poa | present admit, also: diagnosis flag claim principal other icd}
      procedure_code_type: {shape: listed, names: procedure version | icd procedure type, also: icd flag}
      procedure_code_N: {shape: procedure, names: procedure, also: icd pcs cm claim surgical inpatient principal other}
      procedure_date_N: {shape: date, names: procedure, also: icd pcs code claim surgical principal other}

  pharmacy_claim:
    files: pharmacy prescription drug pde pbm
    marks: ndc_code days_supply dispensing_date prescribing_provider_npi refills
    columns:
      <<: [*insured, *claim]
      prescribing_provider_npi:
        shape: npi
        by_shape: ask
        names: prescriber npi | national prescriber
        doubtful: prescriber | ordering npi
        also: *provider
      dispensing_provider_npi:
        shape: npi
        by_shape: ask
        names: pharmacy npi | dispensed npi | national pharmacy
        doubtful: pharmacy | service npi | billing npi | provider npi | rendering npi | service provider
        also: provider national npi number pharmacy prescription
      dispensing_date: &dispensed
        shape: date
        by_shape: ask
        names: dispensed | service date
        doubtful: start | claim date
        also: prescription drug claim line start service
      ndc_code: &ndc
        shape: ndc
        names: ndc | national drug | drug code | product service id
        doubtful: product id | drug id
        also: drug line claim number product
        by_shape: guess
      quantity: &quantity
        {shape: count, names: quantity dispensed | quantity, doubtful: unit, also: drug metric decimal prescription line claim ndc actual unit}
      days_supply: &supply {shape: count, names: days supply, doubtful: days, also: drug quantity prescription line claim}
      refills: {shape: count, names: refill | dispensed number, also: prescription line claim new flag}

  eligibility:
    files: enrollment member roster coverage census
    marks: enrollment_start_date enrollment_end_date dual_status_code subscriber_id payer_type group_id
    columns:
      <<: [*person, *insured]
      subscriber_id: {shape: id, names: subscriber id | subscriber number, doubtful: contract number | policy number | family id, also: plan specific}
      subscriber_relation: {shape: listed, names: relation, also: subscriber member patient person type end}
      enrollment_start_date:
        shape: date_or_month
        by_shape: ask
        names: enrollment start | coverage start | member start | plan start | start
        doubtful: enrollment date | medicaid enrollment start | benefit start | product start
        also: &span member enrollment coverage plan medical period month year
      enrollment_end_date:
        shape: date_or_month
        by_shape: ask
        names: enrollment end | coverage end | member end | plan end | end | disenrollment
        doubtful: medicaid enrollment end | benefit end | product end | cancel
        also: *span
      payer_type: {shape: listed, names: payer type | line business, doubtful: business | insurer type | product type | market, also: product}
      original_reason_entitlement_code: {shape: short_code, names: original reason entitlement | original entitlement, also: member medicare}
      dual_status_code: {shape: short_code, names: dual status | dual code, also: member enrollment eligible medicare medicaid}
      medicare_status_code: {shape: short_code, names: medicare status, also: member}
      enrollment_status: {shape: label, names: enrollment status, doubtful: member status | coverage status}
      hospice_flag: {shape: listed, names: hospice, also: flag status}
      esrd_status: {shape: listed, names: renal, also: flag status member end stage state disease}
      csr_indicator: {shape: listed, names: sharing reduction, also: flag cost}
      metal_level: {shape: label, names: metal | metallic, also: level tier plan exchange actuarial}
      group_id: {shape: id, names: group id | group number | group policy number | group, also: member subscriber policy}
      group_name: {shape: text, names: group name, also: member subscriber policy}

  provider_attribution:
    files: attribution attributed
    marks: payer_attributed_provider
    columns:
      <<: *insured
      year_month: {shape: month, names: year month | month, also: attribution}
      payer_attributed_provider: {shape: code, names: attributed provider | attributed npi, doubtful: pcp npi | pcp, also: npi}

  patient:
    files: patient demographic person
    marks: birth_date
    columns:
      <<: [*clinical, *person]
      patient_id: {shape: id, names: patient id | patient, doubtful: id}
      county: {shape: text, names: county}
      latitude: &latitude {shape: count, names: latitude | lat}
      longitude: &longitude {shape: count, names: longitude | lon | lng}

  encounter:
    files: encounter visit
    marks: encounter_type encounter_start_date
    columns:
      <<: *clinical
      encounter_id: {shape: id, names: encounter | visit id | visit number, doubtful: id}
      encounter_type: {shape: listed, names: encounter type | encounter class | visit type | patient class}
      encounter_start_date: {shape: date, names: encounter start | visit start | encounter date | visit date | admit, doubtful: start}
      encounter_end_date: {shape: date, names: encounter end | visit end | discharge, doubtful: end}
      admit_source_code: *admit_source
      admit_type_code: *admit_type
      discharge_disposition_code: *disposition
      attending_provider_id: {shape: id, names: attending, doubtful: provider, also: provider npi}
      attending_provider_name: {shape: text, names: attending name, doubtful: provider name, also: provider}
      facility_npi: {shape: npi, names: facility npi}
      facility_name: {shape: text, names: facility name}
      primary_diagnosis_code_type: *revision
      primary_diagnosis_code: {shape: diagnosis, names: principal diagnosis, doubtful: diagnosis, also: icd}
      drg_code_type: *drg_type
      drg_code: *drg
      paid_amount: {shape: money, names: paid, doubtful: payer coverage}
      allowed_amount: {shape: money, names: allowed}
      charge_amount: {shape: money, names: charge, doubtful: total cost}

  condition:
    files: condition problem diagnosis
    marks: onset_date resolved_date
    columns:
      <<: [*clinical, *coded]
      source_condition_id: &condition_id {shape: id, names: condition id | problem id, doubtful: id}
      condition_id: *condition_id
      recorded_date: {shape: date, names: recorded | diagnosis date | noted}
      onset_date: {shape: date, names: onset, doubtful: start}
      resolved_date: {shape: date, names: resolved | abatement, doubtful: end}
      source_code: {shape: code, names: source code | diagnosis code | icd | snomed, doubtful: code, also: diagnosis}

  procedure:
    files: procedure
    marks: procedure_date
    columns:
      <<: [*clinical, *coded]
      source_procedure_id: &procedure_id {shape: id, names: procedure id, doubtful: id}
      procedure_id: *procedure_id
      procedure_date: {shape: date, names: procedure | performed, doubtful: start | date}
      source_code: {shape: code, names: source code | procedure code | hcpcs, doubtful: code}

  medication:
    files: drug
    marks: rxnorm_code prescribing_date
    columns:
      <<: [*clinical, *coded]
      medication_id: {shape: id, names: drug id | order id, doubtful: id}
      dispensing_date: {shape: date, names: dispensed}
      prescribing_date: {shape: date, names: prescribed | written | order date, doubtful: start}
      ndc_code: *ndc
      rxnorm_code: {shape: code, names: rxnorm | rxcui}
      quantity: *quantity
      days_supply: *supply

  immunization:
    files: immunization vaccine vaccination
    marks: occurrence_date
    columns:
      <<: [*clinical, *coded]
      immunization_id: {shape: id, names: immunization id | vaccine id, doubtful: id}
      occurrence_date: {shape: date, names: administered | occurrence | immunization date | vaccine date, doubtful: date}
      source_code: {shape: code, names: source code | cvx | vaccine code, doubtful: code}

  observation:
    files: observation vital
    marks: observation_date
    columns:
      <<: [*clinical, *coded]
      observation_id: {shape: id, names: observation id, doubtful: id}
      observation_date: {shape: date, names: observation, doubtful: date}
      result: &result {shape: text, names: result | result value, doubtful: value}
      source_units: &units {shape: text, names: unit, also: source result}

  lab_result:
    files: lab laboratory
    marks: collection_datetime source_component_code accession_number
    columns:
      <<: *clinical
      lab_result_id: {shape: id, names: lab result id | result id, doubtful: id}
      source_component_code: {shape: code, names: loinc | component code | test code}
      source_component_description: {shape: text, names: component name | test name | test description}
      result: *result
      result_datetime: {shape: date, names: result date}
      collection_datetime: {shape: date, names: collection | collected, also: specimen}
      source_units: *units

  appointment:
    files: appointment schedule
    marks: appointment_id
    columns:
      <<: *clinical
      start_datetime: {shape: date, names: appointment date | start, also: appointment}
      end_datetime: {shape: date, names: end, also: appointment}

  practitioner:
    files: provider
    marks: specialty
    columns:
      practitioner_id: {shape: id, names: provider id, doubtful: id}
      npi: {shape: npi, names: npi, also: provider, by_shape: guess}
      specialty: {shape: text, names: specialty | speciality, also: provider}

  location:
    files: location organization
    marks: location_id
    columns:
      location_id: {shape: id, names: location id | facility id, doubtful: id}
      zip_code: {shape: zip, names: zip}
      latitude: *latitude
      longitude: *longitude
