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
  lockdown_error: 0.4  # That of a month of the lockdown, as a share of its depth.
  outlier_deviations: 2.5  # A month that lies further out is not fitted.
  iterations: 4  # The fit has settled by then.
  least_residual_share: 0.3  # However closely the fit follows a month, so much of its variance is left.
  steepest_drifts: 2.5  # A steeper trend would swallow a step.
  step_deviations: 3.5  # A step that scores higher is not left to the trend.
  densest_share: 0.45  # The start is the line through this share of the months.
  slopes_tried: 9
  least_width: 0.02  # Months that agree more closely than this do so by chance.
  slope_penalty: 0.5  # The steepest line must be this much narrower than a flat one.
  start_tolerance: 0.25  # Months within this of the start are not a second level.
  most_variance_for_a_start: 0.25  # Thinner months show no level of their own, so the start is their mean.

calendar:
  winter_peak: 0.5  # In months after the middle of January.
  least_claims: 20  # Fewer do not show what share a deductible leaves unpaid.
  all_unpaid: 0.97  # Even a high deductible spares preventive care.
  slowest_decay: 0.85  # From one month to the next, of the share that is still under its deductible.
  least_jump: 0.1  # Of the unpaid share, for a benefit year that does not begin in January.

spans:
  significant: 4.5  # In standard deviations. It is high because every span of every measure is tried.
  doubtful: 3.2
  lasting_months: 7  # No season lasts so long.
  persistence: 0.25  # Errors last for months, so a span counts as at most the inverse of this in months.
  slight_share: 0.33  # A month with less of a span's shift may be a normal one between two faults.
  distinct: 2.5  # In standard deviations: two parts of a span differ.
  runout_weight: 2  # Last months that together weigh less than so many others cannot end a span,
  runout_months: 4  # if they are no more than these.
  sound_share: 0.7  # Of a ceiling. A month with less is sound.
  cut: 0.35  # A span ends this far on the way from the share outside it to the share inside.
  alike_share: 0.85  # Thin months at either end belong to a span if they may have this much of its share.
  most_spans: 3  # More are one fault that sinks into chance now and then.

readings:
  settled: 0.9  # The completion from which a month's prices are the usual ones.
  price_ratio: 3  # A month whose price is further from the median has a huge claim, or a fault.
  least_whole_percent: 0.01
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
  least_missing: 12  # Fewer records may be missing by chance, whatever their share.
  shared: 0.45  # A claim type with this much of the worst one's shift has it too.
  unbelievable_ratio: 30  # Between cents and dollars.
  least_shown_change: 0.15  # A mean that has moved less does not bear out a shift of the typical claim.
  months_beside: 3
  least_return: 1.28  # Without members, a dip must differ by this factor from both its sides,
  collapse: 0.3  # unless no more than this share is left.

ceilings:
  least_count: 12
  most_concentration: 2  # Those who have copies have at most so many times the usual person's claims.

levels:
  deviations: 1.5  # Few, since the ranges have wide margins.
  rounding: 1.0e-9

paid_months:
  priors: {noise: 0.15, normal_share: 0.42}  # Payers pay in runs, of which a month has four or five.
  most_left: 0.45  # A month with more of its payments is slow, and not missing.
  least_dent: 0.12  # A month of service that has lost less is not named.
  settled: 0.9

overlaps:
  doubled_share: 0.4  # If so many of the claims are copies, the file came twice.
  most_linked: 0.8  # With fewer people enrolled, a spike may be of strangers' claims,
  most_left: 1.35  # if the members' own are then no higher than this.

judging:
  least_records: 100
  least_member_months: 300  # For a level.
  least_completion_of_a_level: 0.9
  least_segment_share: 0.02  # A smaller claim type is not named.
  segment_ratio: 1.5  # A segment whose shift is so many times the table's has its own finding.

period:
  typical_quantile: 0.3  # Of the months, each weighted by its records.
  dense_share: 0.15  # Of the typical month,
  dense_rate_share: 0.25  # or of the usual records per member.
  straggler_share: 0.02
  most_months: 180

runout:
  complete: 0.95
  line_cap: 30000  # In dollars, so that one claim cannot set the pattern.
  least_lines: 100  # For a claim type to have a pattern of its own.
  credible_lines: 2000  # With so many, the pattern of their amounts counts as much as that of their number.
  months_of_factors: 36  # Payers get faster.
  most_in_one_month: 0.95  # If more are paid in their month of service, the paid date is a copy.
  least_paid_months: 4
  stray_share: 0.03  # A month with less of the usual payments has only strays.
  partial_month: 0.7  # A last month with less was cut short.

tail:
  months: 6
  most_age: 18  # Claims whose last month is older have had time to be paid.
  overdispersion: 3
  noise: 0.1
  step: 0.05  # Of the grid that is searched.
  # The means and standard deviations of the last month's shortfall, and of its decay from month to month.
  slow: {priors: [[0.75, 0.3], [0.45, 0.15]], most_decay: 0.66}
  quick: {priors: [[0, 100], [0, 0.2]], most_decay: 0.46}

enrollment:
  thin_share: 0.05  # Of the largest month. Fewer members are the tail of wrong dates.
  stray_early_starts: 0.02
  stray_late_starts: 0.002
  months_with_joiners: 0.75  # In a roster that is kept up, people join in more of the months.
  least_members: 6  # Of a step,
  least_step: 0.1  # as a share too,
  least_step_of_spans: 0.35  # since spans are split for many reasons,
  usual_steps: 4  # and in times the median step.
  severe_step: 0.2
  most_of_a_step: 0.6  # So much undoes it.
  shortest_group: 6  # In months, of one that comes and goes outside a plan year.
  claims_follow: 0.35  # A real group takes more of its claims along,
  claims_deviations: 1.5  # give or take so much chance.
  unexplained_share: 0.5  # Of Medicare's members under 65.

coverage:
  least_members: 0.25  # Of the usual month's, for months that should have claims,
  least_claims: 30  # and how many.
  severe_without_claims: 0.15
  severities_without_enrollment: [0.02, 0.1]  # From these shares on, severity 2 and 1.

deaths:
  least_people: 3
  least_share_of_the_dead: 0.1
  least_share_of_people: 0.001
  severe_share: 0.1

columns:
  least_rows: 30
  least_people: 5  # A month, for a shift.
  design_effect: 1.4  # One person's rows are alike.
  priors: {drift: 0.02, noise: 0.05, normal_share: 0.2}  # The emptier months are taken for the fault.
  short_bounds: [-0.4, 0.5]  # On the arcsine scale.
  lasting_bounds: [-0.35, 0.45]
  least_change: 0.2  # Of the share that is filled,
  vanished_share: 0.1  # unless only this much of the usual share is left,
  least_filled: 0.04  # and that is at least this.
  malformed_shares: [0.03, 0.05]  # For a finding, and for severity 2.
  placeholder_shares: [0.02, 0.04]
  common_months: 0.6  # Columns whose faults share so much of their months are one finding.

own_measures:
  priors: {drift: 0.08, season: 0.1, benefit_year: 2}  # Wide, since nothing is known of them.
  share: {falls: {beyond: -0.3, doubt: -0.15}, rises: {beyond: 0.3, doubt: 0.15}}
  ratio: {falls: {beyond: 0.7, doubt: 0.85}, rises: {beyond: 1.43, doubt: 1.18}}

reservations:
  denied_share: 0.3  # Of the stays. Some are rightly paid nothing.
  least_denied: 5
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
  few: 3  # People, large claims, or deviations.
  one_person_margin: 1.1
  log_spread: 2  # How far from the mean the logarithm of a claim that comes or goes may lie.
  grave: 0.095  # Of the table's totals in the months that changed,
  grave_of_all: 0.045  # or in all that were complete.
  roster_completion: [0.85, 0.9, 0.93, 0.97, 0.98, 0.99, 1]  # By age. Most late changes come within three months.
  same_rows: 0.001  # A few records that are mended make no new delivery,
  same_month: 0.01  # nor do they move a month by more.
  same_dollars: 0.1
  gone: 0.25  # Of a usual month. A window that is cut by paid date leaves a few claims of the months before it.
  least_window: 12  # A delivery of fewer months, and under half of the last, has lost its history.
  clipped: 0.01  # A first month that has lost more was cut by the window.
