"""One source's fitness, from `--json`."""


def months(first, last):
    every = [f"{year}-{month:02}" for year in range(2020, 2030) for month in range(1, 13)]
    return every[every.index(first) : every.index(last) + 1]


def month(day):
    return day and day[:7]


class Fitness:
    def __init__(self, result, source):
        assert result.status != 2, result.stderr
        printed = result.json
        self._own = {
            name: [each for each in printed[name] if each["data_source"] == source]
            for name in ("fitness", "fitness_months", "fitness_reasons")
        }
        self.rows = {each["mart"]: each for each in self._own["fitness"]}
        self.statuses = {mart: row["status"] for mart, row in self.rows.items()}

    def usable(self, mart):
        return month(self.rows[mart]["usable_from"]), month(self.rows[mart]["usable_through"])

    def by_month(self, mart):
        return {month(each["month"]): each["status"] for each in self._own["fitness_months"] if each["mart"] == mart}

    def unusable(self, mart, among=None):
        own = self.by_month(mart)
        return {name: status for name, status in own.items() if status != "usable" and name in (among or own)}

    def reasons(self, mart):
        return [
            (
                each["check_name"],
                each["input_table_name"],
                each["column_name"],
                month(each["first_month"]),
                month(each["last_month"]),
                each["effect"],
            )
            for each in self._own["fitness_reasons"]
            if each["mart"] == mart
        ]
