"""Fits the weights of `same_as` on ../shared/same-place, and reports how right its links are.

python -m benchmarks.fit_same_place            fit on each city, and report on the other
python -m benchmarks.fit_same_place --write    also fit on both, and write weights.json
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from siipipe import sql
from siipipe.links.arrays import Array, Columns, arrays_of
from siipipe.links.same_place import candidates, scoring
from siipipe.links.same_place.compare import candidate_pairs, describe_sides
from siipipe.links.same_place.evidence import evidence_sql
from siipipe.links.same_place.match import match_places
from siipipe.links.same_place.places import word_weights
from siipipe.links.same_place.scoring import Network, Weights
from siipipe.sql import Connection
from siipipe.table import Table, new_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "same-place"
CITIES = {
    "Edinburgh": ["edinburgh_foursquare"],
    "Pittsburgh": ["pittsburgh_foursquare", "pittsburgh_yelp"],
}
CREDIT = (
    "Fitted on the places and labels of Balsebre, Yao, Cong and Hai, 'Geospatial Entity"
    " Resolution', WWW 2022 (github.com/PasqualeTurin/Geo-ER), for Edinburgh and Pittsburgh."
    " The places are from OpenStreetMap's contributors, Foursquare and Yelp."
)
# Pairs without a label have unlike names, and are nearly all different places.
_UNLABELLED_WEIGHT = 0.05
_DECAY = 0.005  # small weights carry over better to other cities
_STEPS = 400


@dataclass
class Sample:
    name: str
    left: Table
    right: Table
    labels: Table
    pairs: Columns  # the evidence, and `same`: 1, 0, or -1 if there is no label


def load(con: Connection, name: str) -> Sample:
    def read(file: str, columns: str) -> Table:
        return new_table(con, f"SELECT {columns} FROM {sql.literal(DATA / name / file)}")

    place = "id AS key, name, address, longitude AS lon, latitude AS lat, '{}' AS fields"
    left, right = read("left.csv", place), read("right.csv", place)
    labels = read("pairs.csv", '"left" AS key, "right" AS target, same')
    places = describe_sides(left, right, None)
    weights = word_weights(places)
    clues = f"FROM ({candidates.clues_sql(places, weights)})"
    pairs = candidate_pairs(places, clues, new_table(con, f"SELECT id FROM {places}"))
    labelled = f"""
        SELECT pair.*, coalesce(same, -1) AS same FROM ({evidence_sql(pairs, places, weights)}) pair
        JOIN {places} AS x ON x.id = a JOIN {places} AS y ON y.id = b
        LEFT JOIN {labels} AS label ON label.key = x.key AND label.target = y.key
        WHERE names = 2 ORDER BY a, b"""
    return Sample(name, left, right, labels, arrays_of(con, labelled))


def fit(samples: list[Sample]) -> Weights:
    everything = [sample.pairs for sample in samples]
    alone = fit_network([scoring.inputs_alone(pairs) for pairs in everything], everything, 16)
    hopeful = [_hopeful(pairs, alone) for pairs in everything]
    inputs = [
        scoring.inputs_among_rivals(p, [scoring.best_rivals(p[side], p["alone"]) for side in "ab"])
        for p in hopeful
    ]
    return Weights(CREDIT, alone, fit_network(inputs, hopeful, 8))


def _hopeful(pairs: Columns, alone: Network) -> Columns:
    scored = {**pairs, "alone": scoring.score_alone(pairs, alone)}
    return {name: column[scored["alone"] > scoring.HOPELESS] for name, column in scored.items()}


def fit_network(inputs: list[Array], pairs: list[Columns], width: int) -> Network:
    """Logistic loss, by Adam on all rows at once."""
    raw, same = np.vstack(inputs).astype(float), np.concatenate([one["same"] for one in pairs])
    mean, spread = raw.mean(axis=0), raw.std(axis=0) + 0.1
    rows, weight = (raw - mean) / spread, np.where(same < 0, _UNLABELLED_WEIGHT, 1)
    random = np.random.default_rng(0)
    values = [random.normal(0, 0.2, size) for size in ((len(mean), width), width, width, 1)]
    speeds, scales = [0 * one for one in values], [0 * one for one in values]
    for step in range(_STEPS):
        for n, slope in enumerate(_slopes(values, rows, same == 1, weight / weight.sum())):
            speeds[n] = 0.9 * speeds[n] + 0.1 * slope
            scales[n] = 0.99 * scales[n] + 0.01 * slope**2
            values[n] -= 0.03 * (1 - step / _STEPS) * speeds[n] / (np.sqrt(scales[n]) + 1e-8)
    hidden = values[0] / spread[:, None]
    parts = (hidden, values[1] - mean @ hidden, values[2], values[3][0])
    return Network(*(np.round(part, 4).tolist() for part in parts))


def _slopes(values: list[Array], rows: Array, is_same: Array, weight: Array) -> list[Array]:
    hidden, hidden_bias, output, output_bias = values
    active = np.maximum(rows @ hidden + hidden_bias, 0)
    error = (0.5 + 0.5 * np.tanh((active @ output + output_bias) / 2) - is_same) * weight
    back = np.outer(error, output) * (active > 0)
    return [
        rows.T @ back + _DECAY * hidden,
        back.sum(axis=0),
        active.T @ error + _DECAY * output,
        error.sum(keepdims=True),
    ]


def tally(sample: Sample, weights: Weights) -> Array:
    """True pairs; sure links, and the true among them; the same with those for review."""
    found = match_places(sample.left, sample.right, weights=weights)
    counts = sample.left.con.execute(f"""
        SELECT sum(same), count_if(status = 'matched'), sum(same) FILTER (status = 'matched'),
            count(status), sum(same) FILTER (status IS NOT NULL)
        FROM {sample.labels} LEFT JOIN {found} USING (key, target)""")
    return np.array(counts.fetchone())


def report(name: str, counts: Array) -> None:
    true, sure, sure_true, shown, shown_true = counts
    shares = (sure_true / sure, sure_true / true, shown_true / shown, shown_true / true)
    print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |")


def main() -> None:
    print("| Places | Sure: precision | recall | With review: precision | recall |")
    with sql.connect() as con:
        cities = {city: [load(con, name) for name in names] for city, names in CITIES.items()}
        for city, samples in cities.items():
            weights = fit([one for other in cities if other != city for one in cities[other]])
            counts = [tally(sample, weights) for sample in samples]
            report(city, sum(counts))
            for sample, one in zip(samples, counts, strict=True) if samples[1:] else ():
                report(sample.name, one)
        if "--write" in sys.argv:
            weights = fit([sample for samples in cities.values() for sample in samples])
            scoring.WEIGHTS_FILE.write_bytes(msgspec.json.encode(weights) + b"\n")
            for sample in (sample for samples in cities.values() for sample in samples):
                report(f"{sample.name}, fitted on all", tally(sample, weights))


if __name__ == "__main__":
    main()
