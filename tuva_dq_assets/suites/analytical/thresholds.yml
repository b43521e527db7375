# Every tuned number of Analytical DQ that is no measure's own, by the module that reads it. docs/model.md has the method.

model:
  drift: 0.06  # The prior's standard deviation of the trend, per year.
  noise: 0.06  # That of a month about the model, however many people there are.
  level: 10  # That of the level, which is so wide that the data alone decide.
  spring: 0.03  # That of the wave that shifts the winter's peak.
  # The mean and the standard deviation of each further term's prior.
  of_rates: {winter: [0.05, 0.07], working_days: [0.3, 0.4], lockdown: [0.7, 0.5]}
  of_others: {winter: [0, 0.03], working_days: [0, 0.1], lockdown: [0, 0.5]}
  prior_months: 6  # The prior of the noise counts as so many months.
  least_noise: 0.5  # No series is taken to be smoother than this share of its prior.
  overdispersion_quantile: 0.6  # Of the months' own estimates. One very sick member must not set it.
  tail_people: 4  # The variance of a mean of so few people is doubled, since their tails are longer than normal.
  least_completion: 0.6  # A month with less is predicted, and not fitted.
  runout_error: 0.35  # The standard error of what is still to come, as a share of it.
  lockdown_error: 0.3  # That of a month of the lockdown, as a share of its depth.
  outlier_deviations: 2.5  # A month that lies further out is not fitted.
  iterations: 4  # The fit has settled by then.
  least_residual_share: 0.3  # However closely the fit follows a month, so much of its variance is left.
  steepest_drifts: 2.5  # A steeper trend would swallow a step.
  step_deviations: 3.5  # A step that scores higher is not left to the trend.
  densest_share: 0.45  # The start is the line through this share of the months.
  least_start_months: 3  # Any two lie on a line.
  slopes_tried: 9  # An odd number, so that the flat line is among them.
  least_width: 0.02  # Months that agree more closely than this do so by chance.
  slope_penalty: 0.5  # The steepest line must be this much narrower than a flat one.
  start_tolerance: 0.25  # Months within this of the start are not a second level.
  most_variance_for_a_start: 0.25  # Thinner months show no level of their own, so the start is their mean.

calendar:
  winter_peak: 0.5  # In months after the middle of January.
  january_decay: 0.65  # From one month to the next, of what a new benefit year does to a vital sign.
  least_claims: 20  # Fewer do not show what share a deductible leaves unpaid.
  all_unpaid: 0.97  # Even a high deductible spares preventive care.
  slowest_decay: 0.85  # From one month to the next, of the share that is still under its deductible.
  fastest_decay: 0.35  # A share that falls faster,
  least_cliff: 0.1  # by this much or by two standard errors, is a fault that was mended.
  least_gain: 0.3  # In months' shares, for a benefit year that does not begin in January.

spans:
  significant: 4.5  # In standard deviations. It is high because every span of every measure is tried.
  doubtful: 3.2  # Lower, since a doubt wakes nobody.
  false_findings: 0.005  # By chance, for all the other vital signs and the mixes of a source together,
  false_doubts: 0.1  # and likewise.
  lasting_months: 7  # No season lasts so long.
  persistence: 0.25  # Errors last for months, so a span counts as at most the inverse of this in months.
  slight_share: 0.33  # A month with less of a span's shift may be a normal one between two faults.
  distinct: 2.5  # In standard deviations: two parts of a span differ.
  fringe: 1.65  # In standard deviations. One sound month in twenty that is next to a fault is doubted with it.
  sharp_edge: 0.8  # A month that is all but empty, or doubled, was cut by date of service, and has no fringe.
  slope_months: 2  # A gradual shift is traced over at least so many.
  rival_months: 3  # Fewer at the start of the data are no normal for all that follow.
  rival_share: 0.4  # If so many of the months differ to the end, the earlier ones may be the wrong ones.
  runout_weight: 2  # Last months that together weigh less than so many others cannot end a span,
  runout_months: 4  # if they are no more than these.
  sound_share: 0.7  # Of a ceiling. A month with less is sound.
  cut: 0.35  # A span ends this far on the way from the share outside it to the share inside.
  alike_share: 0.85  # Thin months at either end belong to a span if they may have this much of its share.
  most_spans: 3  # More are one fault that sinks into chance now and then.

readings:
  price_ratio: 3  # A month whose price is further from the median has a huge claim, or a fault.
  least_whole_percent: 0.01  # A smaller share is written with decimals.
  least_for_a_trend: 12  # Sound months, from which to tell what claims that have lost lines should be paid.
  most_skipped: 0.75  # Where more line numbers are skipped, they are no count of lines.
  least_elasticity: 0.3  # Where nearly everyone reaches a cap, a large loss still shows.
  pandemic_months: 12  # Care was put off for so long after March 2020,
  pandemic_effect: 0.1  # and this is the prior's standard deviation of the effect on a vital sign.
  least_effective_people: 6  # A month's figure that rests on fewer says too little of its own scatter for an alarm,
  gross_ratio: 30  # unless a rate or a mean is off by this factor.
  least_group: 0.08  # A step of the members by this share is a group that joins or leaves.
  # The prior's standard deviation of its effect on a rate, in such steps. It may be sicker, or have no drug benefit.
  group_effect: {medical_claim: 0.25, pharmacy_claim: 0.7}

shifts:
  least_months: 4  # Fewer have no normal.
  least_people: 6  # A month of fewer has no mean to speak of.
  few_people: 15  # With fewer a month, chance has longer tails than the model's, and only a gross shift counts.
  # A rise that is as concentrated as in so few equal people is a few very sick members.
  sick_members: {dollars: 10, records: 3}
  gross: 1.0  # Nearly threefold.
  persistence_of_stays: 0.1  # Other people are admitted each month, so for a doubt ten months count in full.
  least_fringe: 0.07  # A month next to a fault that is off by less is left alone.
  least_missing: 12  # Fewer records may be missing by chance, whatever their share.
  shared: 0.45  # A claim type with this much of the worst one's shift has it too.
  unbelievable_ratio: 30  # Between cents and dollars.
  least_shown_change: 0.15  # A mean that has moved less does not bear out a shift of the typical claim.
  months_beside: 3  # Each side of a dip is judged by so many.
  least_return: 1.28  # Without members, a dip must differ by this factor from both its sides,
  collapse: 0.3  # unless no more than this share is left.
  least_of_a_rare_service: 50  # People too many or too few. The same few have it month after month.
  least_in_a_span: 25  # People, for a share or a mean that is not leading.
  seasonal_share: 0.5  # If the same months of the other years have this much of a vital sign's shift, it is a season.
  power: 0.9  # The chance that a loss as large as the margin stands out.

mixes:
  most_families: 80  # The smaller ones count as one.
  least_months: 6  # Fewer have no neighbours to speak of.
  least_people: 3  # A month of fewer has no mix.
  months_beside: 6  # So many are compared on each side of an edge.
  independent_months: 3  # More count as only so many, since the same people recur.
  drift: 0.08  # The standard deviation of a family's share from one half year to the next, as a share of it.
  steps_left_out: 4  # Two faults have so many edges.
  spans_tried: 3  # Of the best spans, and of the shortest.
  beyond: 0.1  # The share that must have moved for a finding, since so much makes a mart not usable,
  doubt_share: 0.8  # and this much of it for a doubt.
  bins_joined: 4  # So many bins of numbers are judged as one.
  years_beside: 2  # A season is sought in so many years on each side,
  seasonal_share: 0.5  # and they must have this much of the shift.
  pandemic: [[8, 0.3], [25, 0.04]]  # Where a span begins or ends within so many months of March 2020, so much may move.
  present_quantile: 0.8  # Of a family's monthly shares: what it has while it is there.
  most_left: 0.15  # Of that, in a month in which it has vanished.
  least_in_a_family: 4  # People a month, for its absence to be judged.
  fallen_share: 0.7  # A family with less of its usual share has lost records.
  least_loss: 0.05  # Of the records or the dollars. 
  borne_out: 0.33  # The count of claims must show this much of a loss,
  loss_deviations: 2  # and by so many standard errors.
  named_share: 0.25  # A family with less of the largest one's loss is not counted.
  few_rows: 0.08  # A column that fewer of the rows fill is taken to be one of stays.

piles:
  least_at_a_ceiling: 11  # People, added up over the months in which it is the greatest amount.
  least_at_once: 3  # In one of them, since one person may have the same dear drug every month.
  values_tried: 3  # A month's greatest, since a few amounts may have escaped the ceiling.
  least_people: 20  # In a month of fewer, the greatest amount may be a common fee.
  gaps_bridged: 3  # Times the usual months between two that reach the ceiling.
  share: 0.4  # Of the amounts. A clinic's flat rate seldom has more.
  least_harm: 0.05  # Of the claim type's paid amount. Less is only a doubt.

symptoms:
  common_months: 0.6  # Of a symptom's months, which must be its cause's.

across_sources:
  least_others: 2  # One other source may have the same fault.
  most_months: 3  # A longer change of a rate is no single event.
  shared: 0.4  # Each other source must have this much of the change.
  most_beyond: [0.12, 0.25]  # Of the others' median: for no fault, and for only a doubt.
  least_left: 0.5  # Even the lockdown left more of the claims. With less, the data is gone.
  most_moved: 0.3  # Of a mix.
  least_member_months: 3000  # For a level to be compared.

ceilings:
  least_count: 12  # Fewer failing units may be chance, whatever their share.
  most_concentration: 2  # Those who have copies have at most so many times the usual person's claims.

levels:
  deviations: 1.5  # Few, since the ranges have wide margins.
  least_months: 7  # No season lasts so long.
  rounding: 1.0e-9  # A sum of floats that lies on its bound is within it.

paid_months:
  priors: {noise: 0.15, normal_share: 0.42}  # Payers pay in runs, of which a month has four or five.
  most_left: 0.45  # A month with more of its payments is slow, and not missing.
  least_dent: 0.12  # A month of service that has lost less is not named.

missing_days:
  # By the weeks that a gap lasts. A week with a holiday in it keeps two thirds of its services.
  most_left: {served: [0.5, 0.5, 0.5], paid: [0.5, 0.62, 0.68, 0.72]}
  empty: 0.15  # Neither a storm nor Christmas leaves so few.
  weeks_beside: 8  # The median of so many on each side is the normal, so that a second gap cannot hide the first.
  least_days_beside: 14  # Nearer to either end of the data, no normal is known.
  least_lines: 30  # Fewer may be absent by chance.
  least_people: 15  # Expected in the gap. One patient's lines come and go together, however many they are.
  least_noise: 0.04  # Of the root of a week's share. It keeps a very steady feed from raising alarms.
  # So many days on each side are added, and the lack must then pass so many deviations. A holiday delays payments by
  # days, and a change of systems, which is rarer, by weeks.
  catching_up: [[7, 3], [21, 0]]
  least_lacking: 0.5  # If less of a gap is missing after that, it was a delay.
  least_dent: 0.03  # A month of service that has lost less is not named.

overlaps:
  doubled_share: 0.4  # If so many of the claims are copies, the file came twice.
  most_linked: 0.8  # With fewer people enrolled, a spike may be of strangers' claims,
  most_left: 1.35  # if the members' own are then no higher than this.
  most_regrouped: 0.3  # Lines and dollars that move by less than this share of the claims' change have only new ids.
  vaccinated_share: 0.8  # Of a spike's extra encounters, for it to be a campaign. A few people come twice in a month.

judging:
  least_records: 100  # A smaller table shows no normal.
  least_member_months: 300  # For a level.
  least_members: 30  # Fewer show no share of the members.
  least_segment_share: 0.02  # A smaller claim type is not named.
  segment_ratio: 1.5  # A segment whose shift is so many times the table's has its own finding.

period:
  typical_quantile: 0.3  # Of the months, each weighted by its records.
  dense_share: 0.15  # Of the typical month,
  dense_rate_share: 0.25  # or of the usual records per member.
  thin_months: 3  # After the last dense month, so many are runout however thin.
  straggler_share: 0.02  # A later one with less of the typical month,
  stragglers: 3  # or with no more records than these, has only wrong dates.
  most_months: 180  # The scan of all spans grows with the square of it.

runout:
  complete: 0.95  # A month with so much of its paid amount can be used.
  settled: 0.9  # From this completion on, a month shows the usual prices and levels.
  line_cap: 30000  # In dollars, so that one claim cannot set the pattern.
  least_lines: 100  # For a claim type to have a pattern of its own.
  credible_lines: 2000  # With so many, the pattern of their amounts counts as much as that of their number.
  months_of_factors: 36  # Payers get faster.
  most_in_one_month: 0.95  # If more are paid in their month of service, the paid date is a copy.
  least_paid_months: 4  # With fewer, the paid date is that of the extract.
  stray_share: 0.03  # A month with less of the usual payments has only strays.
  partial_month: 0.7  # A last month with less was cut short,
  months_before_a_cut: 3  # against the median of so many.

completion:
  confidence: 0.9  # Of the interval.
  mostly_unpaid: 0.5  # A figure of which less is paid says what was expected, and little of the few who were paid for.
  # The standard deviations of the expected amount's terms, as `Priors` has them.
  priors: {noise: 0.04, drift: 0.08}
  january: 0.1
  benefit_year: 1
  least_months: 3  # If fewer have no fault, the expected amount rests on all.
  decay: 0.95  # Of a month's weight in the Cape Cod ratio, for each month of age.
  level_error: 0.04  # Of a month about what is expected, however many members there are.
  fit_terms: 3  # The expected amount is as unsure as if so many terms had been fitted.
  whole_month: 0.85  # A last month whose payments stop before this share of the usual last day was cut short.
  speed_allowance: 1.4  # Times the variance of the speed, for having been estimated from a year or two.
  # The errors below are standard deviations of the log-odds of the share that is paid.
  speed_error: 0.25  # Of a payer's speed, before its months are seen,
  prior_months: 3  # which counts for so many of them.
  interpolation_error: 0.15  # Of a cut-off within a month.
  tail_error: 0.6  # Without paid dates.

tail:
  months: 6  # The curve is fitted to so many,
  unsettled_months: 3  # against a normal that leaves out the last of them,
  least_settled_months: 3  # unless it would then rest on fewer than these.
  most_age: 18  # Claims whose last month is older have had time to be paid.
  overdispersion: 3  # Of claims, since a person has several.
  noise: 0.1  # Of a month about the curve.
  step: 0.05  # Of the grid that is searched.
  # The means and standard deviations of the last month's shortfall, and of its decay from month to month.
  slow: {priors: [[0.75, 0.3], [0.45, 0.15]], most_decay: 0.66}
  quick: {priors: [[0, 100], [0, 0.2]], most_decay: 0.46}

enrollment:
  thin_share: 0.05  # Of the largest month. Fewer members are the tail of wrong dates.
  stray_early_starts: 0.02  # So many of the spans may begin before the data does,
  stray_late_starts: 0.002  # and so many after it ends,
  stray_starts: 3  # or at least this number.
  least_months: 3  # A step and its undoing take so many.
  months_with_joiners: 0.75  # In a roster that is kept up, people join in more of the months.
  least_members: 6  # Of a step,
  least_step: 0.1  # as a share too,
  least_step_of_spans: 0.35  # since spans are split for many reasons,
  usual_steps: 4  # and in times the median step.
  severe_step: 0.2  # From this share on, severity 1.
  most_of_a_step: 0.6  # So much undoes it.
  shortest_group: 6  # In months, of one that comes and goes outside a plan year.
  claims_follow: 0.35  # A real group takes more of its claims along,
  claims_deviations: 1.5  # give or take so much chance.
  least_leaving: 0.0003  # Of the members, each month. Deaths alone are ten times that in Medicare.
  least_months_of_leavers: 12  # A plan's members may all stay to the end of its year.
  months_to_terminate: 3  # Terminations are sent late.
  unexplained_share: 0.5  # Of Medicare's members under 65,
  least_unexplained: 3  # and how many.

coverage:
  least_members: 0.25  # Of the usual month's, for months that should have claims,
  least_claims: 30  # and how many.
  months_to_come: 2  # The claims of the last months need not have come yet.
  severe_without_claims: 0.15  # From this share of the member months on, severity 1.
  severities_without_enrollment: [0.02, 0.1]  # From these shares on, severity 2 and 1.

deaths:
  least_people: 3  # Payers hear of some deaths late, so more must stay enrolled than these,
  least_share_of_the_dead: 0.1  # and than this share.
  least_share_of_people: 0.001  # Of those with services. A few death dates are wrong in any feed.
  severe_share: 0.1  # From this share on, severity 1.

columns:
  least_rows: 30  # Fewer show no share.
  least_filler_rows: 90  # In a table of events, where one person's rows may all agree.
  least_people: 5  # A month, for a shift.
  most_of_stays: 0.3  # Of the rows. A column that more fill is not one of stays alone.
  design_effect: 1.4  # One person's rows are alike.
  priors: {drift: 0.02, noise: 0.05, normal_share: 0.2}  # The emptier months are taken for the fault.
  short_bounds: [-0.4, 0.5]  # On the arcsine scale.
  lasting_bounds: [-0.35, 0.45]  # For a span that is longer than any season.
  least_change: 0.2  # Of the share that is filled,
  vanished_share: 0.1  # unless only this much of the usual share is left,
  least_filled: 0.04  # and that is at least this.
  malformed_shares: [0.03, 0.05]  # For a finding, and for severity 2.
  placeholder_shares: [0.02, 0.04]  # Likewise.
  common_months: 0.6  # Columns whose faults share so much of their months are one finding.

own_measures:
  priors: {drift: 0.08, season: 0.1, benefit_year: 2}  # Wide, since nothing is known of them.
  share: {falls: {beyond: -0.3, doubt: -0.15}, rises: {beyond: 0.3, doubt: 0.15}}
  ratio: {falls: {beyond: 0.7, doubt: 0.85}, rises: {beyond: 1.43, doubt: 1.18}}

reservations:
  denied_share: 0.3  # Of the stays. Some are rightly paid nothing.
  least_denied: 5  # Fewer may be chance.
  stays_paid: 0.3  # The share of the paid amount that is off if all stays are.
  copied_share: 0.05  # Of a month's paid amount or stays.
  towering: 5  # Times the usual month's paid per claim. A real transplant seldom takes a month so high.
  netted_share: 0.09  # Reversals leave the sum of paid amounts in doubt, but no worse.

restated:
  material: 0.045  # Of a month,
  material_if_long: 0.03  # or of each of
  long: 3  # so many.
  levels: [0.015, 0.045, 0.2]  # A span is a run of months beyond one, so that a drift around it does not dilute it.
  runout_margin: 1.5  # Completion is only an estimate.
  late_growth: 0.3  # The newest month may grow by this, whatever the lags say. It falls with the square of the age.
  churn: 0.01  # The share of any month's claims that may be added or voided.
  deviations: 3  # Of that churn, which a change must pass.
  few_people: 3  # So many may be dropped or added, with all their claims.
  few_claims: 3  # So many may change by any amount.
  many_people: 33  # Beside a month of so many, one that is hidden for its 1 to 10 counts as empty.
  one_person_margin: 1.1  # The sums of squares that bound one person's claims are rounded.
  going_on: 0.25  # Months between two changes belong to them, if they have this much of the smaller.
  unshared: 0.333  # A claim type is named if the others have less of its change.
  log_spread: 2  # How far from the mean the logarithm of a claim that comes or goes may lie.
  grave: 0.095  # Of the table's totals in the months that changed,
  grave_of_all: 0.045  # or in all that were complete.
  roster_completion: [0.85, 0.9, 0.93, 0.97, 0.98, 0.99, 1]  # By age. Most late changes come within three months.
  same_rows: 0.001  # A few records that are mended make no new delivery,
  same_month: 0.01  # nor do they move a month by more.
  same_dollars: 0.1  # Threads add in any order.
  gone: 0.25  # Of a usual month. A window that is cut by paid date leaves a few claims of the months before it.
  least_window: 12  # A delivery of fewer months, and under half of the last, has lost its history.
  clipped: 0.01  # A first month that has lost more was cut by the window.

traits:
  least_share: 0.03  # Of the members. A few birth dates are corrected in any delivery.
  deviations: 3.5  # Of what the members who came or went do to a fingerprint.
  nearly_all: 0.8  # The estimate of a larger share is no surer than that.
  common_months: 0.6  # Of the longer delivery's. With fewer, a level may have drifted.
  least_months: 6  # For a median.
  least_buckets: 4  # A fingerprint of fewer tells nothing.

identity:
  least_people: 100  # In a roster. Fewer show no rate.
  filler_ratio: 10  # A birth date that so many times the usual number of people have is a filler.
  most_alike: 30  # If more people look the same, their likeness tells nothing, and their pairs would be too many.
  control_error: 0.1  # Ages are not spread evenly, so the pairs who are a year apart may be off by this share.
  deviations: 4.5  # Of the pairs beyond chance,
  least_pairs: 8  # how many they must be,
  least_share: 0.02  # and what share of the people or records. Every roster has some duplicates.
  twins: 0.015  # Pairs of twins of one sex, per person. About 3% of births are twins.
  first_share: 0.1  # A split is dated from the month by which this share of it has happened.
  severe_share: 0.1  # Of the people. From this on, severity 1.
  least_shared: [0.015, 0.015, 0.05]  # Of the ids, with several birth dates, sexes and first names. Some are corrected.
  least_mismatched: 0.04  # Of the patients who are members too.
  busiest: 8  # The last of so many people is taken to be real.
  most_fillers: 100  # So many ids are searched for a cliff, since each plan or site may have a filler of its own.
  crowd_ratio: 8  # A filler has so many times that person's visits,
  least_visits: 100  # and at least so many,
  visits_a_month: 40  # and more than one person could have,
  most_of_a_provider: 3  # counting so many days with each provider in a month.

source_overlap:
  share: 0.02  # Of a source's services.
  least: 12  # And how many.
  nearly: 0.95  # Of the larger of two sums for one day. Medicare withholds 2%.
  cut_share: 0.2  # If so many of a source's people are born on one day of the month or year, their dates were cut.
  most_by_chance: 0.1  # Of a source's services. With more, an overlap of a twentieth would not stand out.
  of_the_other_side: 0.25  # A large source is told too if it has this share of a small one's overlap.

values:
  most_unlisted: 60  # Of a source's tests that are not on the list, the commonest are judged,
  most_units: 8  # and of a test's unknown units, so many are told apart.
  least: 12  # Of the results that fail, counting a person once a month,
  least_people: 3  # and of their people. One patient may be far out of range for years.
  wrong_share: 0.05  # Of a test's results, for those out of range, in a wrong unit, or holding its name.
  text_share: 0.07  # Some specimens are hemolyzed, or refer to a note. So many more than in other tests may be empty,
  empty_share: 0.3  # up to this, since some feeds include the orders that were cancelled.
  pile_share: 0.08  # For one value,
  pile_ratio: 2.4  # which must be so many times as common as the next,
  coarse_share: 0.95  # or of a coarse test, this.
  far_from_typical: 10  # A median that is off by this factor is implausible, even within the range,
  units_apart: 2  # and so is one that is off by this from that of the results in another unit.
  near_typical: 2.5  # Another unit is named if it brings the median within this factor of the typical value,
  most: 0.85  # and this share into range.
  nearly_all: 0.97  # If so many of all the results fit it, all are taken to be in it.
  apart: 2  # Single results are converted only if the other scale's typical value is so many times beyond the range.
  next_to_nothing: 1.0e-9
  least_rise: 0.08  # Of the share of text, of empty results or of one value,
  rise_ratio: 2.5  # as a factor too.
  slack_bins: 3  # A new analyzer or a new site may move results by 28%.
  least_moved: 0.06  # The share that must have moved by more,
  least_shift_bins: 5  # and as if by one factor, of at least 1.5,
  explained: 0.7  # which accounts for so much of the change.
  far_moved: 0.25  # If this share has moved, it need not be by one factor.
  most_left: 0.6  # Of a listed test's usual volume,
  most_left_of_a_mart: 0.85  # or with severity 3, of one that a mart reads.
  stopped: 0.1  # A test that had less than this share of its later volume is new.
  least_of_the_table: 0.01  # A smaller test that is not listed may have been retired, and has severity 3.
  several_tests: 3  # So many with the same flaw give one finding.
  severe_share: 0.25  # Of the table's results. From this on, severity 1.
