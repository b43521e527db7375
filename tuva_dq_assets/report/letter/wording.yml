# The letter's words. An entry of `requests` is chosen by a rule's type or the check's name, or else
# by what the fault is about (one of
# `NO_COLUMNS`), or else it is `whole` if it has no column, `nulls`, `test` or `other`.
# What an entry leaves out is taken from `other`.
#
# title     The request's heading.
# expected  What sound files would have shown.
# send      What we ask for.
# remark    Follows what we received, where that may be our own doing. The request then gives no size.
#
# {records} are the table's in the words of `tables`, {fields} the payer's columns, {field} the first of those, and
# {months} the months or nothing. {some} is "your" if every record fails, {match} what a claim shares with its
# enrollment, {form} the form of a sound code, and {applies} the field's entry in `applies_to`.
tables:
  eligibility: enrollment records
  medical_claim: medical claims
  pharmacy_claim: pharmacy claims
  provider_attribution: provider assignments
  lab_result: lab results

requests:
  other:
    title: "{field} looks wrong in your {records}"
    expected: Figures like those of your other months, and of similar populations.
    remark: ""
    send: "Please resend: {records} {months}, with {fields} corrected. If they are right as they are, tell us why."
  whole:
    title: Your {records} are not as usual
    send: "Please resend: {records} {months}, corrected. If they are right as they are, tell us why."
  test:
    title: "{field} is wrong in {some} {records}"
    expected: A valid value of {field} in every record, consistent with its other fields.
    send: "Please resend: {records} {months}, with {fields} corrected. If the values are right, tell us what they mean."
  rule:
    title: Some {records} do not pass a check of ours
    expected: No such records, or a reason for them.
    send: &if_wrong "Please resend: those {records}, corrected. If they are right as they are, tell us. We can send you their ids."
  range rule:
    title: "{field} is outside our limits in {some} {records}"
    expected: Values within those limits, or a reason for the others.
    send: *if_wrong
  freshness rule:
    title: Your {records} are out of date
    expected: Newer records by now.
    send: Please send the newer {records}, or tell us when they will come.
  timeline_gaps rule: &missing
    title: Some {records} are missing
    expected: About as many {records} as in your other months.
    send: "Please resend: {records} {months}, in full."
  row_count_not_suspicious rule:
    <<: *missing
    expected: A count of rows that does not look cut off at a limit.
  nulls: &nulls
    title: "{field} is empty in {some} {records}"
    expected: A value {applies}.
    send: "Please resend: {records} {months}, with {fields} filled in."
  never filled:
    title: "{field} is empty in all your {records}"
    expected: A value {applies}.
    send: "Please resend: your {records} of all months, with {fields} filled in where it applies. If you do not hold it, tell us."
  completeness_shift:
    title: "{field} is filled in some months and not in others"
    expected: The same fields, filled alike, in every month.
    send: "Please resend: {records} {months}, in the layout of your other months."
  absent: *nulls
  not_null rule: *nulls
  code_format:
    title: "{field} has codes of the wrong form"
    expected: Codes that are {form}.
    send: &corrected "Please resend: {records} {months}, with {fields} corrected."
  placeholder_values:
    title: "{field} holds stand-ins for unknown values"
    expected: The real value, or else an empty field.
    send: *corrected
  amount_shift:
    title: Paid amounts are out of line
    expected: What was paid for each line, in dollars, at about the level of your other months.
  header_amount_repeated:
    title: A claim's total stands on each of its lines
    expected: Each line's own amount, so that the lines add up to the claim.
    send: *corrected
  records: *missing
  volume_drop: *missing
  records, perhaps filtered:
    title: Please help us to account for some {records}
    remark: That is after we left out some of your rows on purpose, which may be the whole reason.
    expected: The usual {records} in every month, less the rows that we leave out.
    send: "The rows that we leave out need nothing from you. Please tell us how many {records} {months} you sent, and send any that your files lack."
  coverage_mismatch:
    <<: *missing
    title: Enrollment and claims cover different months
    expected: Claims for every month of enrollment, and enrollment for every month of claims.
  enrollment_shift:
    <<: *missing
    title: The number of members jumps
    expected: About as many members as in the months before and after.
  copies: &copies
    title: Some {records} are there more than once
    expected: Each record once, in its final version.
    send: "Please resend: {records} {months}, with each record once."
  duplicate_claims: *copies
  volume_spike:
    title: There are more {records} than usual
    expected: About as many as in your other months, with each record once.
    send: "Please resend: {records} {months}, with each record once. If they are right as they are, tell us why."
  reversals:
    <<: *copies
    title: Many claims stand beside their reversals
  enrolled: &unmatched
    title: Some {records} match no enrollment
    expected: An enrollment record, with the same {match}, for the month of each claim.
    send: "Please resend: {records} {months}, with the {match} of their enrollment, or else the enrollment that is missing."
  enrolled, perhaps filtered:
    title: Please help us to find the enrollment for some {records}
    remark: That is after we left out some of your enrollment records on purpose, which may be the whole reason.
    expected: An enrollment record, with the same {match}, for the month of each claim.
    send: "The rows that we leave out need nothing from you. Please tell us if your files lack the enrollment for any {records} {months}, and send it if so."
  linkage_drop: *unmatched
  scored: *unmatched
  identity: &identity
    title: Member ids do not tell people apart
    expected: One id for each person, and one person for each id.
    send: "Please resend: {records} {months}, with one id for each person, or a list of the ids that belong together."
  split_identity: *identity
  shared_identity: *identity
  after_death:
    title: Some {records} go on after a date of death
    expected: Enrollment and services that end at death.
    send: "Please resend: {records} {months}, with the end dates or the dates of death corrected."
  restated:
    title: Months that were complete have changed
    expected: The figures of your last delivery.
    send: "Please resend: {records} {months}, as in your last delivery, or else tell us that the change is meant."
  control_total:
    title: Your {records} do not add up to your statement
    expected: The totals that you stated.
    send: "Please resend: {records} {months}, so that they add up to your statement, or else tell us how the statement was made."
  control_total, partly ours:
    title: We cannot match the {records} that we load to your statement
    expected: The totals that you stated, less the rows that we leave out on purpose.
    send: "The rows that we leave out need nothing from you. Please tell us which {records} {months} your statement includes, and send any that your files lack."
  quarantine:
    title: Some rows of your {records} could not be read
    expected: Every row with the fields of its header, and with dates and numbers written as in the other rows.
    send: "Please resend: those files, with these rows corrected. If the rows are right, tell us how to read them."
  excel:
    title: "{field} has lost digits"
    expected: Codes with all their digits.
    send: "Please resend: the files as they were before they were opened in Excel."
  table_populated:
    title: We have no {records} from you
    expected: A file of {records} in each delivery.
    send: Please send these records, or tell us that you have none.
  columns_exist:
    title: Fields are missing from your {records}
    expected: These fields, if you hold them.
    send: Please add them, or tell us which of your fields they are, or that you have none.
  primary_key_correct:
    title: Some {records} cannot be told apart
    expected: An id in every record, which no other record has.
    send: "Please resend: all {records}, with each record once and with its ids filled in."

# Fields that only some records have.
applies_to:
  drg_code: for each inpatient stay, and for no other record
  discharge_disposition_code: for each stay that has ended
  diagnosis_code_2: for each claim that has a second diagnosis

# A pattern in the SQL of a proven repair, and what it shows of the values.
repairs:
  '\bLPAD\(': They have lost their leading zeros.
  "LTRIM\\(.*, '0'\\)|LEADING '0'|LIKE '0%' THEN RIGHT": They have leading zeros that do not belong there.

# A pattern in our own messages, and what stands for it. They are applied in this order.
phrases:
  '^Fails when (.*)\.$': 'In some records, \1.'
  ': the newest value is too old': ''
  '^Is it in cents\?$': The amounts look as if they are in cents, and not in dollars.
  '^Was it divided by 100\?$': The amounts look as if they were divided by 100.
  'eligibility span of this': enrollment record with this
  'eligibility span': enrollment record
  'could not be loaded': could not be read
  'it fails the rule (\S+)': 'it does not pass our check \1'
  '\bis null\b': is empty
  '\bare null\b': are empty
  '\ba null\b': an empty
  '\bnull\b': empty
  ', data_source\)': )
  'no records for this source': no records
  'does not tie to the control totals': does not add up to your statement
  'that the mapping filters out': that we leave out
  'than Tuva assumes': than is usual
  'The marts compare them with limits in (.*), so convert them\.': 'We expect them in \1.'
  '^(The cause is not known|Still unexplained: all of it)\.$': ''
  '^Risk scores need it\.$': ''
  '^The people are too few for figures\.$': ''
  '^Up to .* that the mapping does not know\.$': ''

# A guess at the cause is for our own team, and is often about our own loading. It is left out.
guess: '(Is|Are|Was|Were|Do|Does|Did|Has|Have|Should) .*\?'

# A sentence that still has one of these is about our tools, and is left out.
ours: '\b(Tuva|marts?|mapping|mapped|connector|quarantine)\b|`'
