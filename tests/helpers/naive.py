"""Slow, literal versions of the measures. They share no code with the package."""

import itertools
from functools import lru_cache

import networkx as nx

ADDED = -99


def rooted(edges):
    """The graph, which is frozen because callers share it, and its root."""
    return _rooted(tuple(map(tuple, edges)))


@lru_cache(maxsize=1)
def _rooted(edges):
    graph = nx.DiGraph(list(edges))
    tops = [node for node, degree in graph.in_degree() if degree == 0]
    if len(tops) == 1:
        return nx.freeze(graph), tops[0]
    graph.add_edges_from((ADDED, top) for top in tops)
    return nx.freeze(graph), ADDED


@lru_cache(maxsize=1)
def _upwards(graph):
    """The graph with its edges reversed, and the distance from each node to each ancestor."""
    up = graph.reverse()
    return up, dict(nx.all_pairs_shortest_path_length(up))


def closed(edges, labels, include_root=False):
    graph, root = rooted(edges)
    nodes = set(labels).union(*(nx.ancestors(graph, label) for label in labels))
    return nodes if include_root else nodes - {root}


def hierarchical(edges, true, pred, include_root=False):
    true, pred = closed(edges, true, include_root), closed(edges, pred, include_root)
    return len(true & pred), len(true), len(pred)


def lca(edges, true, pred):
    """Tries every choice."""
    up, d = _upwards(rooted(edges)[0])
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
    _, d = _upwards(graph)
    common = d[true].keys() & d[pred].keys()
    heights = [
        nx.dag_longest_path_length(graph.subgraph(nx.descendants(graph, a) | {a})) for a in common
    ]
    return min(d[true][a] + d[pred][a] for a in common), min(heights)


def hemkit(edges, true, pred, limit):
    """(hP, hR, LCA-P, LCA-R), with every walk and every repeat of a link spelt out."""
    graph = nx.DiGraph(edges)
    graph.add_edges_from([(0, node) for node, degree in graph.in_degree() if degree == 0])
    up = graph.reverse()

    def within(x):
        return set(nx.single_source_shortest_path_length(up, x, limit + 1))

    def walks(path):
        if path[-1] == 0 or len(path) > limit:
            return [(*path, -1)]
        return [walk for parent in up[path[-1]] for walk in walks((*path, parent))]

    def ratios(t, p):
        return len(t & p) / len(p), len(t & p) / len(t)

    sides = [{x for x in s if not any(x in within(y) for y in s if y != x)} for s in (true, pred)]
    shared, total = sides[0] & sides[1], len(sides[0]) + len(sides[1])
    links = {}
    for side in (0, 1):
        others = [walk for y in sides[1 - side] for walk in walks((y,))]
        for x in sorted(sides[side] - shared):
            pairs = []
            for walk in walks((x,)):
                a = next(node for node in walk if any(node in other for other in others))
                pairs += [
                    (walk[: walk.index(a) + 1], o[: o.index(a) + 1]) for o in others if a in o
                ]
            least = min(len(p + q) for p, q in pairs)
            kept = [(p, q) for p, q in pairs if len(p + q) == least]
            links[side, x] = sorted(kept, key=lambda link: (sum(link[0] + link[1]), link))

    serves = {}
    for p, q in itertools.chain(*links.values()):
        serves.setdefault(p[-1], set()).update((p[0], q[0]))
    ranked = sorted(serves, key=lambda a: (-len(serves[a]), -a))
    for a in list(ranked):
        if all(any(x in serves[b] for b in ranked if b != a) for x in serves[a]):
            ranked.remove(a)
    members, done, selected = [set(s) for s in sides], [set(shared), set(shared)], set()
    for a in ranked:
        if len(done[0]) + len(done[1]) == total:
            break
        for x, side in itertools.product(sorted(serves[a]), (0, 1)):
            if x in members[side] and x not in done[side]:
                done[side].add(x)
                members[side].add(a)
                selected.add(a)

    def sharing(side, path):
        pools = [
            {n for p, _ in own for n in p}
            for key, own in links.items()
            if key[0] == side and key[1] != path[0]
        ]
        return max((len(pool.intersection(path)) for pool in pools), default=0)

    filed = {a: {} for a in serves}
    for (side, _), own in links.items():
        for y in sorted({q[0] for _, q in own}):
            pair, best, best_fit, record = [(p, q) for p, q in own if q[0] == y], None, -1, 0
            for p, q in (link for link in pair if link[0][-1] in selected):
                fit = len(members[side] & set(p)) + len(members[1 - side] & set(q))
                if fit > best_fit:
                    best, best_fit, record = (p, q), fit, 0
                elif fit == best_fit and sharing(side, p) + sharing(1 - side, q) > record:
                    best, record = (p, q), sharing(side, p) + sharing(1 - side, q)
            for path, its_side in zip(best or (), (side, 1 - side)):
                filed[pair[-1][0][-1]].setdefault(path[0], (its_side, path))

    graphs, done = [set(s) for s in sides], [set(shared), set(shared)]
    for a in sorted(selected):
        if len(done[0]) + len(done[1]) == total:
            break
        added = set()
        for x, (side, path) in sorted(filed[a].items()):
            if x not in done[side]:
                graphs[side].update(path)
                done[side].add(x)
                added.add(side)
        if len(added) == 1:
            opposite = [path for side, path in filed[a].values() if side not in added]
            graphs[1 - added.pop()].update(min(opposite, key=lambda p: (len(p), p[0]), default=()))
    extended = [set().union(*map(within, s)) for s in (true, pred)]
    return *ratios(*extended), *ratios(*graphs)
