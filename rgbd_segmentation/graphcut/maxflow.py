"""Maximum flow by two search trees (Boykov and Kolmogorov, 2004), on preallocated arrays."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline

FREE, SOURCE, SINK = 0, 1, -1
NONE, TERMINAL, ORPHAN = -1, -2, -3
UNREACHABLE = 1 << 30

NODE = np.dtype(
    [
        ("excess", np.int32),  # capacity from the source if positive, to the sink if negative
        ("first_arc", np.int32),
        ("tree", np.int32),  # FREE, SOURCE or SINK
        ("parent", np.int32),  # the arc towards the root, or TERMINAL or ORPHAN
        ("depth", np.int32),  # arcs to the terminal, as last checked at `stamp`
        ("stamp", np.int32),
        ("next_active", np.int32),  # NONE unless queued; the last in the queue names itself
        ("next_orphan", np.int32),
    ],
    align=True,
)
# Arcs come in pairs, so `arc ^ 1` is the reverse of `arc`.
ARC = np.dtype([("head", np.int32), ("next", np.int32), ("residual", np.int32)], align=True)
STATE = np.dtype(
    [
        (name, np.int32)
        for name in ("nodes", "arcs", "first_active", "last_active", "first_orphan", "clock")
    ],
    align=True,
)


class Network(NamedTuple):
    """A flow network. `state[0]` counts the nodes and arcs in use."""

    nodes: np.ndarray
    arcs: np.ndarray
    state: np.ndarray

    @classmethod
    def with_room(cls, nodes: int, edges: int) -> "Network":
        return cls(np.zeros(nodes, NODE), np.zeros(2 * edges, ARC), np.zeros(1, STATE))


@inline
def clear(network: Network) -> None:
    network.state[0].nodes = 0
    network.state[0].arcs = 0


@inline
def add_node(network: Network, excess: int) -> int:
    node = network.state[0].nodes
    network.state[0].nodes += 1
    network.nodes[node].excess = excess
    network.nodes[node].first_arc = NONE
    return node


@inline
def add_edge(network: Network, tail: int, head: int, forward: int, backward: int) -> None:
    _add_arc(network, tail, head, forward)
    _add_arc(network, head, tail, backward)


@inline
def max_flow(network: Network) -> int:
    """Saturate the network and return the flow.

    Afterwards the nodes of the SOURCE tree are the smallest source side of a minimum cut.
    """
    nodes, state = network.nodes, network.state[0]
    flow = _gather_excess(network)
    _plant_trees(network)
    while state.first_active != NONE:
        node = state.first_active
        bridge = _grow(network, node) if nodes[node].tree != FREE else NONE
        if bridge == NONE:
            state.first_active = NONE if node == state.last_active else nodes[node].next_active
            nodes[node].next_active = NONE
            continue
        state.clock += 1
        flow += _augment(network, bridge)
        while state.first_orphan != NONE:
            orphan = state.first_orphan
            state.first_orphan = nodes[orphan].next_orphan
            if not _adopt(network, orphan):
                _release(network, orphan)
    return flow


@inline
def _add_arc(network: Network, tail: int, head: int, capacity: int) -> None:
    index = network.state[0].arcs
    network.state[0].arcs += 1
    arc = network.arcs[index]
    arc.head, arc.next, arc.residual = head, network.nodes[tail].first_arc, capacity
    network.nodes[tail].first_arc = index


@inline
def _gather_excess(network: Network) -> int:
    """Pass each node's excess on along its edges, and return the flow where opposites cancel.

    That changes no cut. It leaves few roots, so a seventh as many paths are sought in an image.
    """
    nodes, arcs, flow = network.nodes, network.arcs, 0
    for arc in range(0, network.state[0].arcs, 2):
        forward, backward = arcs[arc], arcs[arc + 1]
        tail, head = nodes[backward.head], nodes[forward.head]
        amount = min(max(tail.excess, -backward.residual), forward.residual)
        flow += max(amount, 0) + max(head.excess, 0) - max(head.excess + amount, 0)
        tail.excess, head.excess = tail.excess - amount, head.excess + amount
        forward.residual, backward.residual = forward.residual - amount, backward.residual + amount
    return flow


@inline
def _plant_trees(network: Network) -> None:
    state = network.state[0]
    state.first_active, state.first_orphan, state.clock = NONE, NONE, 0
    for index in range(state.nodes):
        node = network.nodes[index]
        node.tree = np.sign(node.excess)
        node.parent, node.depth, node.stamp, node.next_active = TERMINAL, 1, 0, NONE
        # The cut is read from the source tree, so sink roots can wait until it reaches them.
        if node.tree == SOURCE:
            _activate(network, index)


@inline
def _activate(network: Network, node: int) -> None:
    nodes, state = network.nodes, network.state[0]
    if nodes[node].next_active != NONE:
        return
    if state.first_active == NONE:
        state.first_active = node
    else:
        nodes[state.last_active].next_active = node
    nodes[node].next_active = state.last_active = node


@inline
def _orphan(network: Network, node: int) -> None:
    network.nodes[node].parent = ORPHAN
    network.nodes[node].next_orphan = network.state[0].first_orphan
    network.state[0].first_orphan = node


@inline
def _downstream(arc: int, tree: int) -> int:
    """Of an arc from parent to child and its reverse, the one that carries this tree's flow."""
    return arc if tree == SOURCE else arc ^ 1


@inline
def _grow(network: Network, index: int) -> int:
    """Take free neighbours into a node's tree. Return an arc that joins the trees, or NONE."""
    nodes, arcs = network.nodes, network.arcs
    node = nodes[index]
    arc = node.first_arc
    while arc != NONE:
        if arcs[_downstream(arc, node.tree)].residual > 0:
            other = nodes[arcs[arc].head]
            if other.tree == -node.tree:
                return _downstream(arc, node.tree)
            if other.tree == FREE:
                _activate(network, arcs[arc].head)
            if other.tree == FREE or (other.stamp <= node.stamp and other.depth > node.depth):
                other.tree, other.parent = node.tree, arc ^ 1
                other.stamp, other.depth = node.stamp, node.depth + 1
        arc = arcs[arc].next
    return NONE


@inline
def _augment(network: Network, bridge: int) -> int:
    arcs = network.arcs
    ends = arcs[bridge ^ 1].head, arcs[bridge].head
    amount = arcs[bridge].residual
    for end in ends:
        amount = min(amount, _bottleneck(network, end))
    arcs[bridge].residual -= amount
    arcs[bridge ^ 1].residual += amount
    for end in ends:
        _push_to_root(network, end, amount)
    return amount


@inline
def _bottleneck(network: Network, index: int) -> int:
    node = network.nodes[index]
    smallest = UNREACHABLE
    while node.parent != TERMINAL:
        smallest = min(smallest, network.arcs[_downstream(node.parent ^ 1, node.tree)].residual)
        node = network.nodes[network.arcs[node.parent].head]
    return min(smallest, abs(node.excess))


@inline
def _push_to_root(network: Network, index: int, amount: int) -> None:
    nodes, arcs = network.nodes, network.arcs
    tree = nodes[index].tree
    while nodes[index].parent != TERMINAL:
        upward = nodes[index].parent
        carrier = _downstream(upward ^ 1, tree)
        arcs[carrier].residual -= amount
        arcs[carrier ^ 1].residual += amount
        if arcs[carrier].residual == 0:
            _orphan(network, index)
        index = arcs[upward].head
    nodes[index].excess -= tree * amount
    if nodes[index].excess == 0:
        _orphan(network, index)


@inline
def _adopt(network: Network, index: int) -> bool:
    """Give an orphan the parent nearest to its terminal, if it can have one."""
    nodes, arcs = network.nodes, network.arcs
    node = nodes[index]
    best_arc, best_depth = NONE, UNREACHABLE
    arc = node.first_arc
    while arc != NONE:
        other = arcs[arc].head
        if nodes[other].tree == node.tree and arcs[_downstream(arc ^ 1, node.tree)].residual > 0:
            depth = _depth(network, other)
            if depth < best_depth:
                best_arc, best_depth = arc, depth
        arc = arcs[arc].next
    if best_arc == NONE:
        return False
    node.parent, node.depth, node.stamp = best_arc, best_depth + 1, network.state[0].clock
    return True


@inline
def _depth(network: Network, start: int) -> int:
    """A node's distance from its terminal, or UNREACHABLE. Stamps the path for later calls."""
    nodes, arcs, clock = network.nodes, network.arcs, network.state[0].clock
    node, steps = nodes[start], 0
    while node.stamp != clock:
        if node.parent == ORPHAN:
            return UNREACHABLE
        if node.parent == TERMINAL:
            node.stamp, node.depth = clock, 1
        else:
            node, steps = nodes[arcs[node.parent].head], steps + 1
    total = node.depth + steps
    node = nodes[start]
    for step in range(steps):
        node.stamp, node.depth = clock, total - step
        node = nodes[arcs[node.parent].head]
    return total


@inline
def _release(network: Network, index: int) -> None:
    """Free an orphan: its children are orphaned, and its tree may grow back into it."""
    nodes, arcs = network.nodes, network.arcs
    tree = nodes[index].tree
    nodes[index].tree = FREE
    arc = nodes[index].first_arc
    while arc != NONE:
        other = arcs[arc].head
        if nodes[other].tree == tree:
            if arcs[_downstream(arc ^ 1, tree)].residual > 0:
                _activate(network, other)
            if nodes[other].parent == arc ^ 1:
                _orphan(network, other)
        arc = arcs[arc].next
