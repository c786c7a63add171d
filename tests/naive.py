"""Slow, literal versions of the measures. They share no code with the package."""

import itertools

import networkx as nx

ADDED = -99


def rooted(edges):
    graph = nx.DiGraph(edges)
    tops = [node for node, degree in graph.in_degree() if degree == 0]
    if len(tops) == 1:
        return graph, tops[0]
    graph.add_edges_from((ADDED, top) for top in tops)
    return graph, ADDED


def closed(edges, labels, include_root=False):
    graph, root = rooted(edges)
    nodes = set(labels).union(*(nx.ancestors(graph, label) for label in labels))
    return nodes if include_root else nodes - {root}


def hierarchical(edges, true, pred, include_root=False):
    true, pred = closed(edges, true, include_root), closed(edges, pred, include_root)
    return len(true & pred), len(true), len(pred)


def lca(edges, true, pred):
    """Tries every choice."""
    up = rooted(edges)[0].reverse()
    d = dict(nx.all_pairs_shortest_path_length(up))
    sides = [{x for x in s if not any(x in d[y] for y in s if y != x)} for s in (true, pred)]
    if not all(sides):
        return 0, len(sides[0]), len(sides[1])

    choices = []
    for side in (0, 1):
        for x in sides[side] - sides[1 - side]:
            meets = [(d[x][a] + d[y][a], a) for y in sides[1 - side] for a in d[x] if a in d[y]]
            least = min(total for total, _ in meets)
            candidates = {a for total, a in meets if total == least}
            choices.append([(side, p) for a in candidates for p in nx.all_shortest_paths(up, x, a)])

    def bridges(side, a):
        nearest = min(d[y][a] for y in sides[side] if a in d[y])
        starts = [y for y in sides[side] if d[y].get(a) == nearest]
        return [(side, path) for y in starts for path in nx.all_shortest_paths(up, y, a)]

    results = []
    for choice in itertools.product(*choices):
        chosen = {(side, path[-1]) for side, path in choice}
        needed = [bridges(1 - side, a) for side, a in chosen if (1 - side, a) not in chosen]
        for extra in itertools.product(*needed):
            graphs = [set(sides[0]), set(sides[1])]
            for side, path in choice + extra:
                graphs[side].update(path)
            t, p = graphs
            results.append((len({a for _, a in chosen}), len(t) + len(p), -len(t & p), len(t)))
    _, total, overlap, n_true = min(results)
    return -overlap, n_true, total - n_true


def distance_and_height(edges, true, pred):
    graph, _ = rooted(edges)
    d = dict(nx.all_pairs_shortest_path_length(graph.reverse()))
    common = d[true].keys() & d[pred].keys()
    heights = [
        nx.dag_longest_path_length(graph.subgraph(nx.descendants(graph, a) | {a})) for a in common
    ]
    return min(d[true][a] + d[pred][a] for a in common), min(heights)
