"""Counts pages on simulated histories in which nothing is wrong.

python -m benchmarks.detector.false_pages [--budget 0.5] [--dispersion 0.1] [--seed 0]
"""

import argparse

from scipy.stats import chi2

from benchmarks.detector.simulation import START, ordinary_stream
from models.records import DEFAULT_FALSE_PAGES_PER_MONTH
from workers.alerting.incidents import advance
from workers.alerting.periods import DAY

DAYS = 360
YEARS_BY_VOLUME = {2: 20, 20: 20, 200: 8, 2000: 4}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=DEFAULT_FALSE_PAGES_PER_MONTH)
    parser.add_argument("--dispersion", type=float, default=0.1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Reviews a day | Features | Months | False pages a month | 95% interval |\n|---|---|---|---|---|")
    within = True
    for per_day, years in YEARS_BY_VOLUME.items():
        for features in 10, 50, 200:
            pages = 0
            for year in range(years):
                seed = [options.seed, per_day, features, year]
                sources = ("store", "other store")[: 1 + year % 2]
                history = ordinary_stream(seed, DAYS, per_day, features, options.dispersion, sources).history()
                pages += len(advance(history, [], 0, START + DAYS * DAY, options.budget))
            months = years * DAYS // 30
            low, high = chi2.ppf(0.025, 2 * pages) / 2 if pages else 0, chi2.ppf(0.975, 2 * pages + 2) / 2
            within &= high / months <= options.budget
            interval = f"{low / months:.2f} to {high / months:.2f}"
            print(f"| {per_day:,} | {features} | {months} | {pages / months:.2f} | {interval} |", flush=True)
    print(f"\n{'Every' if within else 'NOT every'} interval lies within the budget of {options.budget} a month.")
    return int(not within)


if __name__ == "__main__":
    raise SystemExit(main())
