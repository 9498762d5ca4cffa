// The closeness of each node of a weighted graph, by Dijkstra's algorithm.
import Graph from 'graphology';
import { dijkstra } from 'graphology-shortest-path';
import { below, digest, scaled } from './inputs.mjs';

const NODES = scaled(1600, 2);
const graph = new Graph({ type: 'undirected' });
for (let node = 0; node < NODES; node++) {
  for (let link = 0; link < 4; link++) graph.mergeEdge(`n${node}`, `n${below(NODES)}`, { weight: 1 + below(9) });
}

const closeness = {};
// @parallel
for (const node of graph.nodes()) {
  const paths = Object.values(dijkstra.singleSource(graph, node));
  closeness[node] = paths.length / paths.reduce((hops, path) => hops + path.length, 0);
}
console.log(digest(closeness));
