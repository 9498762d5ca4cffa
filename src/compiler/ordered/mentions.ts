export { isWithin, variableOf } from '../paths.js';
