// `parfor/task`: what generated code imports. Code that any earlier release generated must keep working with it.
export type { Struct } from './tasks/model.js';
export { declareTask } from './api/task/declare.js';
export type { GroupedMaster, Groups, IncrementalMaster, Master, TaskOptions, Worker } from './api/task/types.js';
