# Where each version of Tuva keeps the marts of marts.yml. A mart that a version does not list is not in it.
#
# name      What that version calls it, if not what marts.yml does.
# package   The dbt package that holds it, if not Tuva's own.
# models    A glob. One such model must be enabled; without it, any of the package will do.
before_1_0:
  financial_pmpm: {models: financial_pmpm__*}
  cms_hccs: {models: cms_hcc__*}
  readmissions: {models: readmissions__*}
  pharmacy: {models: pharmacy__*}
  encounters: {models: encounters__*}
  quality_measures: {models: quality_measures__*}
  cms_chronic_conditions: {models: chronic_conditions__cms_*}
  tuva_chronic_conditions: {models: chronic_conditions__tuva_*}
  ed_classification: {models: ed_classification__*}
  ahrq_measures: {models: ahrq_measures__*}
  claims_enrollment: {models: claims_enrollment__*}
  service_categories: {models: service_category__*}
  ccsr: {models: ccsr__*}
  hcc_suspecting: {models: hcc_suspecting__*}
  hcc_recapture: {models: hcc_recapture__*}
  provider_attribution: {models: provider_attribution__provider_ranking}
  semantic_layer: {models: semantic_layer__*}

since_1_0:
  financial_pmpm: {name: core.cost}
  encounters: {}
  claims_enrollment: {}
  service_categories: {}
  # Some of its other models are enabled with the claims, to pass on the payer's own attribution.
  provider_attribution: {models: provider_attribution__provider_ranking}
  cms_hccs: {name: cms_hcc, package: cms_hcc}
  hcc_suspecting: {package: cms_hcc}
  hcc_recapture: {package: cms_hcc}
  quality_measures: {package: quality_measures}
  readmissions: {package: quality_measures}
  cms_chronic_conditions: {package: cms_chronic_conditions}
  ed_classification: {name: nyu_ed_classification, package: nyu_ed_classification}
  ahrq_measures: {name: ahrq_quality_indicators, package: ahrq_quality_indicators}
  ccsr: {package: ccsr}
  semantic_layer: {package: semantic_layer}

# Tables of 1.0's Core that settings and `explain` may name. Each is as fit as the worst of the marts that it rests on.
tables:
  core.encounter: encounters
  core.member_month: claims_enrollment
  core.utilization: encounters claims_enrollment

# A contract that has one of these is of a version before 1.0.
former_columns: gender normalized_code
