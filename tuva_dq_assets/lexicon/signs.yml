# Columns that mark denials, voids and adjustments, and what their codes mean. Names are read as `words.yml` says.
#
# names     Phrases. A column's name needs all the words of one, and may have no others than those of `also`.
# denied, void, adjusted, plain   The codes of each meaning, in upper case. `any` is every value but the plain.
# plain_alone   Those plain codes that mean something else where another plain one stands beside them.
# ended     In enrollment, the codes of a span that must have an end.
# open      Says that it has many harmless codes. Otherwise one that is not listed is asked about.

also: >-
  claim line header main service record transaction payment adjudication final current code type flag description id
  clcl cur indic number payer rx medical

markers:
  # The first also takes any other name with `status` in it, unless that has one of `other_subjects`.
  - names: status | claim disposition | paid denied
    denied: D DN DEN DENY DENIED REJ REJECT REJECTED PEND PENDED PENDING SUSPENDED 04
    void: V VD VOID VOIDED R RV REV REVERSAL REVERSED X CANCELLED CANCELED DELETED 22
    adjusted: ADJ ADJUSTED ADJUSTMENT REPLACEMENT CORRECTED
    plain: P PD PAID A APPROVED ACCEPTED F FINAL FINALIZED PROCESSED O ORIGINAL CAPITATED
    plain_alone: A
  - names: denial date | denied date | denial code | deny code | reject code | denial reason | deny reason | reject reason
    denied: any
    plain: N NO F FALSE 0 00 000 0000 NA N/A NONE
    open: true
  - names: denied | denial | deny | dnl | duplicate | rejected | reject | rejection | rejection status
    denied: Y YES T TRUE 1 D DENIED
    plain: &no N NO F FALSE 0
  - names: final action | final flag | current | active flag | latest | latest version flag | final version flag
    void: N NO FALSE 0
    plain: Y YES T TRUE 1 F
  - names: paid flag
    denied: N NO F FALSE 0 D
    plain: Y YES T TRUE 1 P
  - names: dr cr | debit credit
    void: C CR CREDIT
    plain: D DR DEBIT
  - names: sign | amount sign | paid sign | paid amount sign
    void: "- -1"
    plain: + 1
  - names: count | net count | script count
    void: "-1"
    open: true
  - names: record type
    void: V VOID VOIDED R REV REVERSAL
    open: true
  - &void_flag
    names: backout | credit flag | void | voided | reversal | reversed | rev flag | cancel | cancelled | canceled | deleted | delete
    void: Y YES T TRUE 1 V R
    plain: *no
  - names: superseded | replaced flag
    void: Y YES T TRUE 1
    plain: *no
  - &void_date
    names: void date | voided date | reversal date | reversed date
    void: any
    open: true
  - names: >-
      adjustment | adj | adjust | adjustment status | adj status | adjustment void | adj void | void replace | action code
      | action type | change flag | change code | change type | transaction type | transaction code | txn
    void: V VOID VOIDED R REV REVERSAL REVERSED C CANCEL X D DELETE B2
    adjusted: A ADJ ADJUSTED ADJUSTMENT REPLACEMENT CORRECTED Y YES T TRUE B3
    plain: O ORIG ORIGINAL P PAID N NO F FALSE 0 B1 837 837P 837I
  - names: frequency | freq | bill frequency | bill freq
    void: "8"
    adjusted: "7"
    open: true

of_members:
  - names: status | member status | enrollment status | coverage status | action code
    void: V VOID VOIDED CANCEL CANCELLED CANCELED DELETE DELETED I INACTIVE INELIGIBLE PENDING
    ended: T TERM TERMED TERMINATED DISENROLLED
    open: true
  - names: >-
      enrollment flag | eligible | enrolled | active | covered | coverage flag | medical flag | medical eligible
      | medical coverage
    void: N NO F FALSE 0
    open: true
  - names: coverage type | benefit type | product type | plan type
    void: DENTAL DEN VISION VIS LIFE
    open: true
  - &member_months
    names: member months | member month | member count
    void: 0 0.0 0.00 -1 -1.0 -1.00
    plain: 1 1.0 1.00
    open: true
  - *void_flag
  - *void_date

# So is any column of enrollment that is named for months and has only these values.
member_months: *member_months

other_subjects: >-
  auth authorization referral network patient discharge marital employment student member subscriber enrollment dual
  medicare medicaid formulary provider contract check appeal review benefit coverage generic brand drug tooth smoking

# A column of any other name is a marker if it has only these values, both plain ones and others,
by_letters: {denied: D, void: R V X - -1, plain: P + 1}

# or if it has one of these words among its values,
by_values:
  denied: DENY DENIED DENIAL REJECT REJECTED
  void: VOID VOIDED REVERSAL REVERSED CANCEL CANCELLED CANCELED CANCELLATION DELETED BACKOUT
  adjusted: ADJ ADJUSTED ADJUSTMENT REPLACEMENT CORRECTED CORRECTION
  plain: PAID APPROVED ACCEPTED FINAL FINALIZED PROCESSED ORIGINAL

# or if its name has one of the telling words, and none of the others. What its values mean is then asked.
telling_words: void voided reversal reversed cancel cancelled canceled cancellation backout denied denial deny dnl
other_words: amount charge count quantity unit days
by_word: {plain: N NO F FALSE 0 00 000 0000 NA N/A NONE}

# The last digit of a bill type is its frequency.
bill_type: {void: "8", adjusted: "7", open: true}

# Parts of a file's name that mark all its rows.
file_name: {denied: DENIED DENIAL REJECT, void: VOID REVERS CANCEL, adjusted: ADJ CORRECT REPLACE, open: true}

# The id of the claim that this one adjusts.
original: >-
  original claim | previous claim | prior claim | former claim | parent claim | replaced claim | adjusted claim
  | adj from | adj to claim | ref claim | reversed claim | root claim | original control
  | replaces claim | xref claim | cross reference claim | mother claim | related claim | related id

# A number that rises with each version of a claim.
sequence: >-
  adjustment sequence | adj sequence | adjustment number | adj number | adj count | version | revision
  | claim sequence | claim suffix

# An amount with one of these in its name is likely to be the whole claim's.
whole_claim: total claim header

# An amount with one of these in its name may be what the payer paid,
payment: paid net due plan benefit check remit funded
# unless it is someone else's payment, a part of the price, or no amount.
not_payment: >-
  member patient copay coinsurance deductible pocket other cob tpl crossover medicare prior previous original primary
  ingredient fee tax sales interest penalty withhold discount savings outlier incentive capitated prepaid allowed charge
  gross subsidy lics denied noncovered not disallowed ineligible period level tier package
  date month year days id number code flag type status name count unit quantity percent rate ratio weight method reason sign
