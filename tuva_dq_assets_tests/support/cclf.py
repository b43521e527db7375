"""A made-up year of CCLF: twelve monthly deliveries and two of run-out, and the claims that are true at the end."""

import csv
import io
import random
import zipfile
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from itertools import product
from pathlib import Path

from tuva_dq_assets.proposal.cms.catalog import known_layouts

MONTHS, DELIVERIES = 12, 14
NPIS = ("1234567893", "1245319599", "1003000126")
DIAGNOSES = ("I10", "E119", "J449", "N183", "I509", "M545", "E785", "K219")
FATES = {"paid": 70, "adjusted": 10, "adjusted twice": 3, "cancelled": 5, "denied": 7, "resent": 5}
HARD_CASES = (
    "two claims of one day",
    "original before the first delivery",
    "cancellation numbered after its adjustment",
    "denied equipment",
    "fill adjusted twice",
    "fill adjusted and then cancelled",
    "MBI changed twice at once",
)


def day_of(month, day):
    return date(2024 + (month - 1) // 12, (month - 1) % 12 + 1, day)


class Year:
    """`medical` and `pharmacy` hold the true rows, and `rows` what each delivery's files hold."""

    def __init__(self, seed=1, people=200, hard_cases=()):
        self.chance, self.hard_cases, self.last_id = random.Random(seed), hard_cases, 10**12
        self.rows, self.deaths = defaultdict(list), []
        self.medical, self.pharmacy, self.member_months, self.diagnoses, self.procedures = [], [], [], {}, {}
        for number in range(people):
            self._person(number)

    def _person(self, number):
        chance = self.chance
        first = 1 if chance.random() < 0.85 else chance.randint(2, 9)
        last = MONTHS if chance.random() < 0.85 else chance.randint(first, 11)
        death = day_of(last, 27) if last < MONTHS and chance.random() < 0.4 else None
        changes = sorted(chance.sample(range(2, 13), (1, 2, 0, 0, 0, 0, 0, 0, 0, 0)[number % 10]))
        if changes[1:] and "MBI changed twice at once" in self.hard_cases:
            changes = [changes[1]] * 2
        self.mbis = [f"{version + 1}EG{number:04}MK73" for version in range(len(changes) + 1)]
        self.mbi_in = lambda month: self.mbis[sum(month >= each for each in changes)]
        for place, month in enumerate(changes):
            row = {"HICN_MBI_XREF_IND": "M", "CRNT_NUM": self.mbis[place + 1], "PRVS_NUM": self.mbis[place]}
            self.rows[month, 9].append(row | {"PRVS_ID_EFCTV_DT": date(2018 + place, 4, 1), "PRVS_ID_OBSLT_DT": day_of(month, 1)})  # fmt: skip
        self.deaths += [(self.mbis[-1], death)] if death else []
        born = date(chance.randint(1932, 1958), chance.randint(1, 12), chance.randint(1, 28))
        person = {
            "BENE_DOB": born, "BENE_SEX_CD": chance.choice("12"), "BENE_RACE_CD": chance.choice("11124"),
            "BENE_MDCR_STUS_CD": "10", "BENE_DUAL_STUS_CD": chance.choice(("NA", "NA", "02")), "BENE_1ST_NAME": "MADE",
            "BENE_LAST_NAME": f"UP{number}", "BENE_ORGNL_ENTLMT_RSN_CD": "0", "BENE_ENTLMT_BUYIN_IND": "3",
            "BENE_PART_A_ENRLMT_BGN_DT": date(born.year + 65, born.month, 1), "GEO_USPS_STATE_CD": "OH", "GEO_ZIP5_CD": "43004",
        }  # fmt: skip
        # The dead stay listed, and their death is reported a month late. Run-out lists those of December.
        for month in range(first, (DELIVERIES if death or last == MONTHS else last) + 1):
            self.rows[month, 8].append(person | {"BENE_MBI_ID": self.mbi_in(month), "BENE_DEATH_DT": death if month > last else None})  # fmt: skip
        self.rows[first, 8] += self.rows[first, 8][-1:] if number == 3 else []
        for month in range(first, last + 1):
            self.member_months.append((self.mbis[-1], day_of(month, 1)))
            days = iter(chance.sample(range(1, 16), 8))
            for kind, rate in (("stay", 0.03), ("outpatient", 0.3), (5, 0.8), (5, 0.5), (6, 0.1), (7, 0.9), (7, 0.6)):
                if chance.random() < rate:
                    self._service(kind, month, day_of(month, next(days)))

    def _service(self, kind, month, day):
        fate = self.chance.choices([*FATES], [*FATES.values()])[0]
        if fate == "denied" and (kind == 7 or (kind == 6 and "denied equipment" not in self.hard_cases)):
            fate = "paid"
        if fate == "adjusted twice" and kind == 7 and "fill adjusted twice" not in self.hard_cases:
            fate = "adjusted"
        is_part_a, control = kind in ("stay", "outpatient"), str(self._new_id())
        send = self._part_a if is_part_a else self._part_d if kind == 7 else self._part_b
        is_late = is_part_a and month == 1 and "original before the first delivery" in self.hard_cases
        service, claim = (kind, day, control), self._claim(kind)
        if not (is_late and fate == "adjusted"):
            truth = send(service, claim, self._new_id(), "0", month, is_denied=fate == "denied")
        if fate == "resent":
            send(service, claim, self.last_id, "0", month, delivery=month + 1)
        for later in range(month + 1, month + 1 + {"adjusted": 1, "adjusted twice": 2}.get(fate, 0)):
            ids = [self._new_id(), self._new_id()]
            cancellation, adjustment = ids[
                :: -1 if "cancellation numbered after its adjustment" in self.hard_cases else 1
            ]
            # Part D's adjustment replaces the fill by itself.
            if kind != 7:
                send(service, claim, cancellation, "1", later)
            claim = claim if self.chance.random() < 0.3 and not is_late else self._claim(kind)
            truth = send(service, claim, adjustment, "2", later)
        if fate == "cancelled" or (
            kind == 7 and fate == "adjusted" and "fill adjusted and then cancelled" in self.hard_cases
        ):
            send(service, claim, self._new_id(), "1", month + 2)
        elif fate != "denied":
            (self.pharmacy if kind == 7 else self.medical).extend(truth)
        if kind == "outpatient" and day.day == 1 and "two claims of one day" in self.hard_cases:
            self.medical += send(service, self._claim(kind), self._new_id(), "0", month)

    def _new_id(self):
        self.last_id += 1
        return self.last_id

    def _claim(self, kind):
        chance, (lines, most) = self.chance, {"stay": (4, 6000), "outpatient": (4, 400), 5: (3, 150), 6: (2, 120), 7: (1, 40)}[kind]  # fmt: skip
        return {
            "paid": [Decimal(chance.randint(most * 10, most * 100)) / 100 for _ in range(chance.randint(1, lines))],
            "diagnoses": chance.sample(DIAGNOSES, chance.randint(1, 5)),
            "has_denied_line": kind == 5 and chance.random() < 0.1,
        }

    def _header(self, day, claim_id, adjustment_type, month):
        return {
            "CUR_CLM_UNIQ_ID": claim_id, "BENE_MBI_ID": self.mbi_in(month), "CLM_FROM_DT": day, "CLM_THRU_DT": day,
            "CLM_LINE_FROM_DT": day, "CLM_LINE_THRU_DT": day, "CLM_ADJSMT_TYPE_CD": adjustment_type,
            "CLM_EFCTV_DT": day_of(month, 25), "CLM_IDR_LD_DT": day_of(month, 26), "DGNS_PRCDR_ICD_IND": "0", "HCPCS_5_MDFR_CD": "~",
        }  # fmt: skip

    def _part_a(self, service, claim, claim_id, adjustment_type, month, *, is_denied=False, delivery=None):
        (kind, day, _), delivery = service, delivery or month
        is_stay, paid = kind == "stay", [0 * each if is_denied else each for each in claim["paid"]]
        total, charge = sum(paid), 3 * sum(claim["paid"])
        header = self._header(day, claim_id, adjustment_type, month) | {
            "PRVDR_OSCAR_NUM": "360001", "CLM_BLG_PRVDR_OSCAR_NUM": "360001", "CLM_TYPE_CD": "60" if is_stay else "40",
            "CLM_THRU_DT": day + timedelta(4 * is_stay), "CLM_BILL_FAC_TYPE_CD": "1", "CLM_BILL_CLSFCTN_CD": "1" if is_stay else "3",
            "CLM_BILL_FREQ_CD": "1", "PRNCPL_DGNS_CD": claim["diagnoses"][0], "CLM_MDCR_NPMT_RSN_CD": "N" if is_denied else None,
            "CLM_PMT_AMT": total, "CLM_MDCR_INSTNL_TOT_CHRG_AMT": charge, "BENE_PTNT_STUS_CD": "01",
            "DGNS_DRG_CD": "0291" if is_stay else "0000", "FAC_PRVDR_NPI_NUM": NPIS[0], "ATNDG_PRVDR_NPI_NUM": NPIS[1],
            "OPRTG_PRVDR_NPI_NUM": "~", "CLM_ADMSN_TYPE_CD": "1" if is_stay else "~", "CLM_ADMSN_SRC_CD": "1" if is_stay else "~",
        }  # fmt: skip
        self.rows[delivery, 1].append(header)
        # A stay is paid as a whole. The last line is that of the total charge.
        for number, amount in enumerate([*paid, Decimal(0)], start=1):
            line = {"CLM_LINE_NUM": number, "CLM_LINE_CVRD_PD_AMT": Decimal(0) if is_stay else amount, "CLM_LINE_SRVC_UNIT_QTY": "1.0000"}  # fmt: skip
            code = "0001" if number > len(paid) else ("0120", "0250", "0300", "0320")[number - 1] if is_stay else "0300"
            dates = dict.fromkeys(("CLM_LINE_FROM_DT", "CLM_LINE_THRU_DT"), "1000-01-01") if is_stay else {}
            self.rows[delivery, 2].append(header | line | dates | {"CLM_LINE_PROD_REV_CTR_CD": code, "CLM_LINE_HCPCS_CD": "80053" if code == "0300" else "~"})  # fmt: skip
        codes = [("D", number, code) for number, code in enumerate(claim["diagnoses"], start=1)] + [("E", 1, "W19XXXA")] * is_stay  # fmt: skip
        for category, number, code in codes:
            self.rows[delivery, 4].append(header | {"CLM_PROD_TYPE_CD": category, "CLM_VAL_SQNC_NUM": number, "CLM_DGNS_CD": code, "CLM_POA_IND": "Y" if is_stay else "~"})  # fmt: skip
        self.diagnoses[str(claim_id)] = [code for _, _, code in codes]
        if is_stay:
            self.rows[delivery, 3].append(header | {"CLM_VAL_SQNC_NUM": 1, "CLM_PRCDR_CD": "02703DZ", "CLM_PRCDR_PRFRM_DT": day})  # fmt: skip
            self.procedures[str(claim_id)] = ("02703DZ", day)
        by_line = [total, *(0 for _ in paid)] if is_stay else [*paid, 0]
        return [(str(claim_id), number, self.mbis[-1], amount, None, charge * (number == 1)) for number, amount in enumerate(by_line, start=1)]  # fmt: skip

    def _part_b(self, service, claim, claim_id, adjustment_type, month, *, is_denied=False, delivery=None):
        (kind, day, control), truth = service, []
        header = self._header(day, claim_id, adjustment_type, month) | {
            "CLM_TYPE_CD": "71" if kind == 5 else "82", "CLM_POS_CD": "11" if kind == 5 else "12", "CLM_CNTL_NUM": control,
            "CLM_CARR_PMT_DNL_CD": "0" if is_denied else "1", "RNDRG_PRVDR_NPI_NUM": NPIS[1], "ORDRG_PRVDR_NPI_NUM": NPIS[1],
            "PAYTO_PRVDR_NPI_NUM": NPIS[2], "CLM_LINE_SRVC_UNIT_QTY": "1.0000", "CLM_DGNS_8_CD": "~",
        } | {f"CLM_DGNS_{number}_CD": code for number, code in enumerate(claim["diagnoses"], start=1)}  # fmt: skip
        for number, amount in enumerate([*claim["paid"], *[None] * claim["has_denied_line"]], start=1):
            paid, allowed = (Decimal(0), Decimal(0)) if is_denied or not amount else (amount, amount + 10)
            self.rows[delivery or month, kind].append(header | {
                "CLM_LINE_NUM": number, "CLM_LINE_CVRD_PD_AMT": paid, "CLM_LINE_ALOWD_CHRG_AMT": allowed, "CLM_PRCSG_IND_CD": "A" if amount else "N",
                "CLM_LINE_HCPCS_CD": (("99213", "36415", "93000", "85025") if kind == 5 else ("E0601", "A4253"))[number - 1],
            })  # fmt: skip
            truth += [(str(claim_id), number, self.mbis[-1], paid, allowed, None)] if amount else []
        return truth

    def _part_d(self, service, claim, claim_id, adjustment_type, month, *, is_denied=False, delivery=None):
        (_, day, control), paid = service, Decimal(0) if adjustment_type == "1" else claim["paid"][0]
        self.rows[delivery or month, 7].append(self._header(day, claim_id, adjustment_type, month) | {
            "CLM_LINE_NDC_CD": "00071015523", "CLM_TYPE_CD": "01", "PRVDR_SRVC_ID_QLFYR_CD": "01", "CLM_SRVC_PRVDR_GNRC_ID_NUM": NPIS[2],
            "CLM_DSPNSNG_STUS_CD": "~", "CLM_LINE_SRVC_UNIT_QTY": "30.0000", "CLM_LINE_DAYS_SUPLY_QTY": 30, "PRVDR_PRSBNG_ID_QLFYR_CD": "01",
            "CLM_PRSBNG_PRVDR_GNRC_ID_NUM": NPIS[1], "CLM_LINE_BENE_PMT_AMT": paid, "CLM_LINE_RX_SRVC_RFRNC_NUM": control[1:], "CLM_LINE_RX_FILL_NUM": 0,
        })  # fmt: skip
        return [(str(claim_id), self.mbis[-1], paid)]

    def deliver(self, folder, months=range(1, DELIVERIES + 1), *, lengths=None):
        """Writes a zip for each month, as CMS names and lays it out. `lengths` cuts records to an older layout's."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for month in months:
            with zipfile.ZipFile(Path(folder, name_of("", month)), "w") as archive:
                for number in range(1, 10):
                    records = (_record(number, row)[: (lengths or {}).get(number)] for row in self.rows[month, number])
                    archive.writestr(name_of(number, month), "".join(f"{each}\r\n" for each in records))
                counts = (f"CCLF{number}  |Part {number} File |{len(self.rows[month, number]):11}|  292\r\n" for number in range(1, 10))  # fmt: skip
                archive.writestr(name_of(0, month), "File Number  |File Description    |Total Records Count |Record Length\r\n" + "".join(counts))  # fmt: skip
                for letter in "AB":
                    archive.writestr(name_of(letter, month), f"{self.last_id}1EG0000MK73\r\n")

    def deliver_with_headers(self, folder):
        """Writes the same records as CSV, in lower case and under other names, as a vendor might pass them on.

        Run-out's list of beneficiaries is left out, since only CMS's name tells it from a month's.
        """
        Path(folder).mkdir(parents=True, exist_ok=True)
        files = product(range(1, DELIVERIES + 1), range(1, 10))
        for month, number in (each for each in files if each[0] <= MONTHS or each[1] != 8):
            names = known_layouts()[f"CCLF{number}"].field_names
            csv.writer(text := io.StringIO()).writerows([map(str.lower, names), *(map(row.get, names) for row in self.rows[month, number])])  # fmt: skip
            Path(folder, f"cclf{number}_{day_of(month, 28):%Y%m%d}.csv").write_text(text.getvalue())


def name_of(file, month):
    return f"P.A9999.ACO.ZC{file}{'Y' if month <= MONTHS else 'R'}24.D{day_of(month, 28):%y%m%d}.T1200000"


def _record(number, row):
    fields = ((row.get(name), length) for name, _, length in known_layouts()[f"CCLF{number}"].places())
    return "".join(f"{value:>{length}.2f}" if isinstance(value, Decimal) else ("" if value is None else str(value)).ljust(length) for value, length in fields)  # fmt: skip
