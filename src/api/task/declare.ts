import { MODEL_VERSION, type TaskModel } from '../../tasks/model.js';
import { ParforError } from '../../diagnostics/error.js';
import { callSites, pathOfFrame } from '../../heap/call-sites.js';
import { waysIn } from '../../heap/wrappers.js';
import type { DeclaredTask } from './task.js';

/** Makes a task's master function. Only generated code calls it, and gives the function its type. */
export function declareTask<Master>(model: TaskModel): Master {
  if (model.version > MODEL_VERSION) {
    const message = `${model.name} was generated in format ${model.version}; this parfor reads up to ${MODEL_VERSION}.`;
    throw new ParforError({ code: 'newer-generated-code', message });
  }
  // Generated code cannot say where it is: `import.meta` and `__filename` each compile in only one kind of module.
  const generatedFile = pathOfFrame(callSites(declareTask, 1)?.[0]);
  let task: DeclaredTask | undefined;
  const master = async (input: unknown, options?: object): Promise<unknown> => {
    task ??= new (require('./task.js') as typeof import('./task.js')).DeclaredTask(model, generatedFile);
    return task.call(input, options);
  };
  waysIn.add(master);
  return master as Master;
}
