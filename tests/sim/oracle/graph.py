"""A Graph is the happens-before order of a launch: a start and an end node for each step, and their full closure."""

from collections import defaultdict


class Step:
    def __init__(self, core, pipe, number):
        self.core, self.pipe, self.start, self.end = core, pipe, 2 * number, 2 * number + 1


class Graph:
    def __init__(self):
        self.successors = []
        self.unfinished = defaultdict(list)  # For each pipe: its last draining step, and all since.
        self.next_waits_for = {}  # For each pipe of a core, and for its issuer: a node that every later start follows.

    def edge(self, source, target):
        self.successors[source].append(target)

    def add(self, core, pipe, drains=(), holds=False, stops_issuer=False):
        """Queues a step, which ends after the earlier work of the pipes it drains. Unless it holds its own pipe, the
        next step there may start as soon as it has started."""
        step = Step(core, pipe, len(self.successors) // 2)
        self.successors += [[step.end], []]
        for queue in (pipe, "issuer"):
            if (core, queue) in self.next_waits_for:
                self.edge(self.next_waits_for[core, queue], step.start)
        for drained in drains:
            for earlier in self.unfinished[core, drained]:
                self.edge(earlier.end, step.end)
            self.unfinished[core, drained] = [step]
        if pipe not in drains:
            self.unfinished[core, pipe].append(step)
        self.next_waits_for[core, pipe] = step.end if holds or stops_issuer else step.start
        if stops_issuer:
            self.next_waits_for[core, "issuer"] = step.end
        return step

    def close(self):
        """Finds every node that each node reaches, as one bit a node. Returns False if there is a cycle."""
        incoming = [0] * len(self.successors)
        for targets in self.successors:
            for target in targets:
                incoming[target] += 1
        order = [node for node, count in enumerate(incoming) if count == 0]
        for node in order:
            for target in self.successors[node]:
                incoming[target] -= 1
                if incoming[target] == 0:
                    order.append(target)
        self.reach = [1 << node for node in range(len(incoming))]
        for node in reversed(order):
            for target in self.successors[node]:
                self.reach[node] |= self.reach[target]
        return len(order) == len(incoming)

    def reaches(self, source, target):
        return self.reach[source] >> target & 1
