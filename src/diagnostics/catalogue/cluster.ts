import type { CatalogueEntry } from '../diagnostic.js';

export const cluster = {
  'bad-cluster-url': {
    blame: 'mistake',
    meaning: 'The cluster is given neither as a usable URL nor as a file that holds one.',
    advice: 'Pass the URL that `parfor cluster up` printed, or the file `url` in its folder.',
  },
  'cluster-unreachable': {
    blame: 'mistake',
    meaning: "No NATS server answers at the cluster's address.",
    advice: 'Check that the server runs, that it listens on an address that this machine can reach, and the firewall.',
  },
  'cluster-credentials': {
    blame: 'mistake',
    meaning: 'The NATS server refused the credentials in the URL.',
    advice: "Copy the cluster's URL again: a cluster in a new folder has new credentials.",
  },
  'cluster-permissions': {
    blame: 'mistake',
    meaning: 'The NATS server denies this user a subject that parfor needs.',
    advice: 'Let the user publish and subscribe to `parfor.>`, `$KV.parfor-nodes.>`, `$JS.>` and `_INBOX.>`.',
  },
  'cluster-lost': {
    blame: 'unsupported',
    meaning:
      "The connection to the cluster's server broke. After the URL's `patience`, work goes on without it or fails.",
    advice: 'Start the server again in the same folder: agents and masters reconnect by themselves.',
  },
  'no-agents': {
    blame: 'mistake',
    meaning:
      "The cluster has no agent to run work. Work waits for one for the URL's `patience`, and then goes on serially or fails.",
    advice: 'Start one with `parfor agent --cluster <url>`. `parfor nodes` lists them.',
  },
  'cluster-tls': {
    blame: 'mistake',
    meaning: 'The server does not speak TLS, or its certificate is not one that the URL trusts.',
    advice:
      "Copy the cluster's URL again. For a server of your own, add `?ca=<file>`, or use nats:// if it has no TLS.",
  },
  'cluster-unsuitable': {
    blame: 'mistake',
    meaning: 'The NATS server lacks JetStream, or has tighter limits than parfor can work within.',
    advice: 'Use nats-server 2.9 or newer, with JetStream enabled for the account and the default `max_payload`.',
  },
  'server-missing': {
    blame: 'mistake',
    meaning: '`parfor cluster up` did not find the program nats-server.',
    advice:
      'Install it with `apt install nats-server` or `brew install nats-server`, or from\n' +
      'https://github.com/nats-io/nats-server/releases. If it is not on the PATH, name it with --server.',
  },
  'server-failed': {
    blame: 'mistake',
    meaning: 'The nats-server of `parfor cluster up` could not start, or ended by itself.',
    advice: 'If the address is in use, stop the other server or choose another with --listen.',
  },
  'bad-cluster-folder': {
    blame: 'mistake',
    meaning: 'The folder of `parfor cluster up` cannot be written, or holds settings that this release cannot read.',
    advice: 'Name another folder with --dir. A new folder gets new credentials.',
  },
  'bad-agent-config': {
    blame: 'mistake',
    meaning: "An agent's config file is not JSON of the documented shape, or names a worker file that is missing.",
    advice: 'A config looks like { "version": 1, "tasks": { "example.pwc": { "initArgs": ["/data"] } } }.',
  },
  'node-name-taken': {
    blame: 'mistake',
    meaning: 'A live agent of the cluster already has this name.',
    advice: 'Choose another --name, or leave it out to get a free one.',
  },
  'node-absent': {
    blame: 'mistake',
    meaning: '`--nodes` names an agent that is not in the cluster. It is used if it joins.',
    advice: '`parfor nodes` lists the agents.',
  },
  'node-protocol': {
    blame: 'mistake',
    meaning: "An agent runs a release of parfor that speaks another protocol than the master's.",
    advice: 'Install the same release of parfor on the master and on the agents.',
  },
  'node-refused': {
    blame: 'unsupported',
    meaning: 'An agent would not serve this master.',
    advice: "The agent's log tells more.",
  },
} as const satisfies Record<string, CatalogueEntry>;
