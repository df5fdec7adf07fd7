"""Time the solvers beside Cliquer, NetworkX and the procedure of Barbu and Ionasec.

Needs Debian's `cliquer`. Times are processor time on one thread.
"""

import argparse
import csv
import gzip
import resource
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import networkx as nx
import numpy as np
from coalign.solvers import best_intersection, deepest_point, max_weight_clique, read_dimacs
from common import DATA, print_table, seconds
from scipy.optimize import minimize
from scipy.spatial.distance import cdist


def cliquer_seconds(dimacs, optimum):
    """Its time on the text of a graph, less that of starting, parsing and finding any one vertex."""

    def children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "graph")
        plain.write_text(dimacs)

        def run(*options):
            return subprocess.check_output(["cliquer", "-q", "-q", *options, plain], text=True)

        def solve():
            assert f"weight={optimum}:" in run()

        whole = seconds(solve, 1, children)
        if whole < 0.2:
            whole = seconds(solve, 5, children)
        return whole - seconds(lambda: run("-u", "-m", "1", "-r", "none"), 5, children)


def networkx_seconds(graph, optimum, patience):
    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, patience)
    start = time.process_time()
    try:
        assert nx.max_weight_clique(graph)[1] == optimum
        return time.process_time() - start
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def time_graph(row, patience):
    """Our seconds, and how many times longer Cliquer and NetworkX take, where they finish."""
    path, optimum = DATA / "cliques" / row["file"], int(row["optimum"])
    adjacency, weights = read_dimacs(path)
    graph = nx.from_scipy_sparse_array(adjacency)
    nx.set_node_attributes(graph, dict(enumerate(weights.tolist())), "weight")

    def ours(given):
        def solve():
            found = max_weight_clique(given, weights if given is not graph else None)
            assert (found.weight, found.optimal) == (optimum, True)

        once = seconds(solve, 1)
        return once if once > 0.05 else seconds(solve)

    taken = ours(adjacency.toarray())
    dimacs = gzip.decompress(path.read_bytes()).decode()
    cliquer = cliquer_seconds(dimacs, optimum) / taken if "Cliquer" in row["source"] else None
    networkx = networkx_seconds(graph, optimum, patience)
    return taken, cliquer, networkx and networkx / ours(graph)


def cliques(patience):
    rows = list(csv.DictReader((DATA / "cliques/optima.csv").read_text().splitlines()))
    results = {row["file"].removesuffix(".clq.gz"): time_graph(row, patience) for row in rows}
    times, *ratios = ([x for x in column if x] for column in zip(*results.values(), strict=True))
    results["**geometric mean**"] = geometric_mean(times), *map(geometric_mean, ratios)
    results["**worst**"] = max(times), *map(min, ratios)
    print_table(
        ["Graph", "Proved in (ms)", "Times faster than Cliquer", "Times faster than NetworkX"],
        [
            [name, f"{taken * 1e3:.1f}", *(f"{ratio:.1f}" if ratio else "" for ratio in peers)]
            for name, (taken, *peers) in results.items()
        ],
    )


def slsqp_margin(centers, radii):
    def slack(z):
        return radii - np.linalg.norm(centers - z[1:], axis=1) - z[0]

    def slopes(z):
        toward = centers - z[1:]
        return np.c_[-np.ones(len(radii)), toward / np.linalg.norm(toward, axis=1, keepdims=True)]

    start = np.r_[0, centers.mean(0)]
    start[0] = slack(start).min()
    downhill = -np.eye(len(start))[0]
    inside = {"type": "ineq", "fun": slack, "jac": slopes}
    return minimize(lambda z: -z[0], start, jac=lambda _: downhill, constraints=inside, method="SLSQP").x[0]


def overlapping(centers, radii):
    return cdist(centers, centers) <= radii[:, None] + radii


def papers_procedure(centers, radii, weights):
    """The heaviest clique, by our own solver; then Powell on cost (8), with the radii 1 less each time."""
    clique = max_weight_clique(overlapping(centers, radii), weights).vertices
    centers, radii = centers[clique], radii[clique]

    def cost(point, radii):
        return np.maximum(np.linalg.norm(centers - point, axis=1) - radii, 0).sum()

    found = minimize(cost, centers.mean(0), (radii,), "Powell")
    while found.fun < 1e-6:
        radii = radii - 1
        found = minimize(cost, found.x, (radii,), "Powell")
    return clique


def votes(rng, owners, right, spread, count=150):
    """Hypotheses in pixels, of which a share `right` lie about the truth and the others anywhere."""
    owner = np.arange(count) % owners
    centers = rng.normal(size=(count, 6)) * np.where(rng.random((count, 1)) < right, spread, 60)
    return centers, rng.uniform(10, 30, owners)[owner], rng.uniform(0.2, 1.2, owners)[owner], owner


def intersections():
    rng = np.random.default_rng(0)
    kinds = {
        "15 owners, 30 % within 4 px an axis": (15, 0.3, 4),
        "15 owners, 30 % within 8 px an axis": (15, 0.3, 8),
        "150 owners, 20 % within 6 px an axis": (150, 0.2, 6),
        "150 owners, all within 20 px an axis": (150, 1, 20),
    }
    rows = []
    for name, kind in kinds.items():
        ours, peer, empty = [], [], 0
        for _ in range(20):
            centers, radii, weights, _ = case = votes(rng, *kind)
            ours.append(seconds(lambda case=case: best_intersection(*case)))
            start = time.process_time()
            clique = papers_procedure(centers, radii, weights)
            peer.append(time.process_time() - start)
            empty += deepest_point(centers[clique], radii[clique]).margin < 0
        ratio = geometric_mean(np.divide(peer, ours))
        rows.append(
            [name, f"{median(ours) * 1e3:.2f}", f"{median(peer) * 1e3:.0f}", f"{ratio:.0f}", f"{empty} of 20"]
        )
    headings = "coalign (ms)", "The paper's procedure (ms)", "Times faster", "Its clique shares no point"
    print_table(["`best_intersection`, 150 balls in 6-D", *headings], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", type=float, default=2, help="seconds that NetworkX gets for each graph")
    cliques(parser.parse_args().patience)
    intersections()
