# How column names are read. Each word stands before what means the same in a payer's layout. Plurals, the start of a
# word and a word without its vowels (PRSCRBNG) are recognised without being listed.
words:
  address: addr adr street
  adjudicated: adjudication adjn adjud adjdctn processed process finalized
  admit: admission admitted admitting adm admsn admtg
  allowed: allow allowable alwd alowd alw allw approved
  amount: amt am dollars dollar usd
  attending: attend atndg attn
  benefit: bnft
  bill: bil
  billing: blg bllg biller billto payto
  birth: brth born
  charge: charges chg chrg chgs billed submitted sbmtd
  claim: clm claims
  code: cd cde
  coinsurance: coins coinsur coinsrnc
  copay: copmt copayment copays
  count: cnt ct
  coverage: cov cvg cvrg
  date: dt dte dat
  days: day
  death: dcsd deceased died dth
  deductible: ded deduct ddctbl deduc
  description: desc descr dscr dsc text txt label
  diagnosis: dx diag dgns dgn diagnoses
  discharge: dis disch dsch dschg dschrg dischg discharged
  dispensed: dispensing dispense disp dspnsd fill filled
  disposition: dispo
  drug: medication
  end: endg to thru through stop term termination terminated trm expiration expiry until ending
  enrollment: enroll enrol enrolment enrl enr enrlmt eligibility elig span membership
  facility: fac faclty fclty hospital hosp
  first: fst frst 1st given gvn
  flag: flg ind indicator sw switch yn
  group: grp employer
  hcpcs: cpt hcpc
  header: hdr
  id: identifier identification ident key uid
  initial: initl init
  insurer: carrier insurance issuer mco
  last: lst surname srnm
  liability: lblty
  line: ln detail dtl
  medicaid: mdcd mcd mcaid
  medicare: mdcr mcr mcare
  member: elgbl mbr mem memb beneficiary bene enrollee recipient recip
  mailing: mail
  middle: mid midl mdl
  modifier: mod mdfr modif
  name: nm
  network: ntwk nwk ntwrk par participating
  number: num nbr "no" nr
  other: oth othr secondary additional addl
  paid: pd pay payment pmt pymt pmnt reimbursement reimb reimbursed
  patient: pat pt ptnt
  payer: payor pyr
  person: individual indiv prsn
  pharmacy: pharm phrmcy
  phone: phne telephone tel
  place: plc plac
  plan: pln
  original: orgnl
  prescriber: prescribing prscrbr
  prescription: rx script
  principal: prn primary prim pri prin princ prncpl prncpal principle main
  procedure: proc prcdr prc px
  product: prod
  provider: prov prv prvdr pvdr physician physn practitioner
  quantity: qty quan
  record: rec
  refill: rfl refl
  relation: relationship rel reln
  rendering: srvcng rend rndr servicing performing prf
  residence: residential resident rsdntl rsdnc res
  revenue: rev
  sequence: seq counter
  service: sv svc srv serv srvc svcs incurred
  sex: gender gndr gdr
  source: src sr
  start: bgnng from begin beg bgn strt effective eff efctv beginning starting
  status: stat sts stus
  subscriber: sub subs sbscr insured employee
  suffix: sfx
  supply: sup supp suply sply supplied
  total: tot ttl
  type: typ tp
  unique: uniq unq
  unit: units
  version: ver vrsn
  year: yr
  zip: postal

# Each of these stands for several words.
short_for:
  dob: birth date
  dod: death date
  dos: service date
  fdos: start service date
  tdos: end service date
  ldos: end service date
  pos: place service
  tob: bill type
  icn: claim id
  tcn: claim id
  dcn: claim id
  ccn: claim id
  mrn: patient id
  mbi: member id
  msis: member
  pde: claim
  hicn: member id
  empi: person id
  fname: first name
  lname: last name
  mi: middle name
  tin: tax id
  ein: tax id
  fein: tax id
  ssn: social security number
  lob: line business
  esrd: renal
  csr: sharing reduction
  inn: in network
  pdx: principal diagnosis
  ym: year month
  yrmo: year month
  yyyymm: year month
  mm: month
  mo: month
  mth: month
  orec: original reason entitlement
  ctr: center
  cntr: center
  cntl: control
  ctl: control
  orig: original
  rsn: reason
  org: organization
  adj: adjusted
  prev: previous
  ref: referring

# They say nothing.
fillers: of the for an on at by or and is nch

# A name with one of these is about something else, unless the contract's column has the word too.
contrary: >-
  other cob tpl crossover medicare medicaid prior previous original former adjusted adjustment void reversal replaced
  related parent non not denied denial noncovered excluded savings discount withhold prepaid capitated fee ingredient
  sales interest penalty outlier incentive blood diem rate percent pct weight ratio average referring ordering operating
  attending supervising pcp attributed assigned specialty taxonomy license dea qualifier description category class
  method reason external ecode injury cause visit pointer received entered created updated loaded load extract authorization
  auth authorized written tooth dental vision age county country region spouse guardian contact fips severity
  responsibility liability pocket generic brand formulary compound strength tier filler premium months share

# These say what kind of thing a column holds, so none may be left over.
kinds: code id date amount flag type name count days year month time status version

# These stand in many columns' phrases, and tell none of them apart.
common: claim line header source total service record number code id data

# Alone, one of these is a whole name or nothing.
weak: >-
  id code type date start end value description first last line member patient plan net group sequence days product
  payer insurer person state provider pharmacy place system business market

# What one letter in front of a word stands for.
initials:
  date: {f: start, b: start, s: start, l: end, t: end, e: end, p: paid}
  paid: {t: total}

ordinals: {first: 1, second: 2, third: 3, fourth: 4, fifth: 5, sixth: 6, seventh: 7, eighth: 8, ninth: 9, tenth: 10}
