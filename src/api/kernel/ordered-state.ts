// What a kernel's ordered statements work on at commit, and how their results reach the program's variables.
import type { Signature } from '../../kernels/kernel.js';
import type { Survey } from './survey.js';

export class OrderedState {
  /** The replay function's `state`: the variables that it assigns. They get their values in `finish`. */
  readonly state: unknown[];
  /** Its `sinks`: the objects that it writes to. */
  readonly sinks: readonly unknown[];

  constructor(
    private readonly signature: Signature,
    private readonly survey: Survey,
  ) {
    this.state = signature.assigned.map((place, at) =>
      signature.picks[at] === undefined ? survey.found[place]!.values[0] : undefined,
    );
    this.sinks = signature.sinks.map((place) => survey.found[place]!.values);
  }

  /** Once some iterations are committed and no more will be. */
  finish(): void {
    const { signature, survey } = this;
    signature.assigned.forEach((place, at) => {
      const { path, binding, owners } = survey.found[place]!;
      const [picks, last] = [signature.picks[at], this.state[at]];
      if (picks !== undefined && last === undefined) return;
      const value = picks === undefined ? last : survey.found[picks]!.values[last as number];
      if (path.step === 'field') (owners![0] as Record<string, unknown>)[path.name] = value;
      else binding!.set!(value);
    });
  }
}
