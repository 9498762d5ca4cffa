// loop.js's work, for ../with-piscina.js.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addBusinessDays, format, parse } from 'date-fns';
import _ from 'lodash';

function summarise(text) {
  const [columns, ...lines] = text
    .trimEnd()
    .split('\n')
    .map((line) => line.split(','));
  const orders = lines.map((values) => _.zipObject(columns, values));
  const weeks = _.groupBy(orders, ({ ordered, region }) => {
    const due = addBusinessDays(parse(ordered, 'd/M/yyyy H:mm', new Date(0)), 10);
    return `${region} ${format(due, "RRRR-'W'II")}`;
  });
  const totals = _.mapValues(weeks, (week) =>
    _.round(
      _.sumBy(week, ({ amount }) => Number(amount)),
      2,
    ),
  );
  return _.take(_.orderBy(Object.entries(totals), 1, 'desc'), 5).join('; ');
}

export default function run({ folder, name }) {
  return summarise(readFileSync(join(folder, name), 'utf8'));
}
