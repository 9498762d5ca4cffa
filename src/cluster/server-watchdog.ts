// A process that stops nats-server when `parfor cluster up` is killed and cannot do that itself. Its stdin is a pipe
// from that command, which the system closes however the command ends.

const serverPid = Number(process.argv[2]);
process.stdin.resume().on('close', () => process.kill(serverPid, 'SIGINT'));
