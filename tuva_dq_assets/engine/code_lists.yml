# The code sets that need no set-up: codes of every year, and no descriptions.
#
# codes     Separated by commas; `01..09` is a range. A list of several gives the parts of a code, in any combination.
# form      Of a list that is read from packages, in code_lists.py: its characters, and the least and greatest length.
# gaps      The days on which the list may lack real codes. An unlisted code then passes if it has the `form`, and its
#           first `family` characters begin a listed code or are among `more`. They hold for the oldest versions of
#           the packages that pyproject.toml allows.
admit_source: {codes: "0..9, A, B, C, D, E, F, G"}
admit_type: {codes: "1..5, 9"}
bill_type:
  codes:
    # The type of facility and of care, and then the frequency.
    - 11..18, 21..28, 31..38, 41..48, 51..58, 61..68, 71..79, 81..87, 89
    - 0..5, 7..9, A, B, C, D, E, F, G, H, I, J, K, M, O, P, Q, X, Y, Z
discharge_disposition: {codes: "00..09, 20, 21, 30, 40..43, 50, 51, 61..66, 69..72, 81..95"}
ethnicity: {codes: "2135-2, 2186-5, ASKU, UNK"}
immunization_status: {codes: "completed, entered-in-error, not-done"}
immunization_status_reason: {codes: "IMMUNE, MEDPREC, OSTOCK, PATOBJ"}
payer_type: {codes: "commercial, medicaid, medicare, self-insured"}
place_of_service: {codes: "01..27, 31..34, 41, 42, 49..58, 60..62, 65, 66, 71, 72, 81, 99"}
present_on_admission: {codes: "Y, N, U, W, 1"}
race:
  codes: >-
    american indian or alaska native, asian, black or african american, native hawaiian or other pacific islander,
    white, other race, asked but unknown, unknown
# The total, the three of prospective payment, and any subcategory of an assigned category.
revenue_center: {codes: "0001, 0020, 0022..0024, 0100..1009, 2100..2109, 3100..3109"}
state:
  codes: >-
    01, AL, Alabama, 02, AK, Alaska, 04, AZ, Arizona, 05, AR, Arkansas, 06, CA, California, 08, CO, Colorado,
    09, CT, Connecticut, 10, DE, Delaware, 11, DC, District of Columbia, 12, FL, Florida, 13, GA, Georgia,
    15, HI, Hawaii, 16, ID, Idaho, 17, IL, Illinois, 18, IN, Indiana, 19, IA, Iowa, 20, KS, Kansas, 21, KY, Kentucky,
    22, LA, Louisiana, 23, ME, Maine, 24, MD, Maryland, 25, MA, Massachusetts, 26, MI, Michigan, 27, MN, Minnesota,
    28, MS, Mississippi, 29, MO, Missouri, 30, MT, Montana, 31, NE, Nebraska, 32, NV, Nevada, 33, NH, New Hampshire,
    34, NJ, New Jersey, 35, NM, New Mexico, 36, NY, New York, 37, NC, North Carolina, 38, ND, North Dakota,
    39, OH, Ohio, 40, OK, Oklahoma, 41, OR, Oregon, 42, PA, Pennsylvania, 44, RI, Rhode Island,
    45, SC, South Carolina, 46, SD, South Dakota, 47, TN, Tennessee, 48, TX, Texas, 49, UT, Utah, 50, VT, Vermont,
    51, VA, Virginia, 53, WA, Washington, 54, WV, West Virginia, 55, WI, Wisconsin, 56, WY, Wyoming,
    60, AS, American Samoa, 66, GU, Guam, 69, MP, Northern Mariana Islands, 72, PR, Puerto Rico,
    78, VI, Virgin Islands

icd_10_cm:
  form: [0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ, 3, 7]
  # Most years bring a new category, so only its first two characters can be asked for.
  gaps: [{after: 2026-09-30, family: 2}]
icd_10_pcs:
  form: [0123456789ABCDEFGHJKLMNPQRSTUVWXYZ, 7, 7]
  # Added after the first year that is read, and retired before the next.
  codes: >-
    30230C0, 30230U2, 30230U3, 30230U4, 30240C0, 30240U2, 30240U3, 30240U4, XW23346, XW23376, XW24346, XW24376
  # Only the list of October 2023 is whole. Of other years there are the codes that bear on a DRG.
  gaps:
    - {before: 2023-10-01, after: 2024-03-31, family: 3}
    # New technology may come to any body system.
    - {after: 2026-09-30, family: 2, more: "X0, X1, X2, X3, X4, X5, X6, X7, X8, X9, XB, XC, XD, XF, XG, XJ, XL, XM, XU"}
# Both are of the last version, and lack the codes that were retired before it.
icd_9_cm:
  form: [0123456789EV, 3, 5]
  gaps: [{before: 2011-10-01, family: 3}]
icd_9_pcs:
  form: ["0123456789", 3, 4]
  gaps: [{before: 2012-10-01, family: 2}]
ms_drg:
  form: ["0123456789", 3, 3]
  # Retired before the first year that is read.
  codes: 009, 015, 230, 237, 238, 484, 490, 491, 685, 765..767, 774, 775, 777, 778, 780..782, 984..986
  gaps: [{after: 2026-09-30, family: 1}]
