// What a kernel's ordered statements work on at commit, and how their results reach the program's variables.
import type { Sink } from '../../kernels/program.js';
import type { Signature } from '../../kernels/signature.js';
import { makerOf } from './classes.js';
import type { Survey } from './survey.js';

export class OrderedState {
  /** The replay function's `state`: the scalars that it assigns. The program's variables get them in `finish`. */
  readonly state: unknown[];
  /** Its `sinks`: the lists and values that it uses, and the functions that assign a field or make an instance. */
  readonly sinks: readonly unknown[];

  constructor(
    private readonly signature: Signature,
    private readonly survey: Survey,
  ) {
    this.state = signature.assigned.map((place) => survey.found[place]!.values[0]);
    this.sinks = signature.sinks.map((sink) => this.valueOf(sink));
  }

  /** Once some iterations are committed and no more will be. */
  finish(): void {
    this.signature.assigned.forEach((place, at) => this.survey.assignerOf(place)(0, this.state[at]));
  }

  private valueOf(sink: Sink): unknown {
    const found = this.survey.found[sink.place]!;
    const values = found.originals ?? found.values;
    if (sink.use === 'instances') return makerOf(values[0] as object, sink.fields);
    if (sink.use === 'strings') return values.join('');
    return sink.use === 'assigned' ? this.survey.assignerOf(sink.place) : values;
  }
}
