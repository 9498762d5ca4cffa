// Sums a folder of CSV files of orders, by region and by the week in which they are due.
import { readdirSync, readFileSync } from 'node:fs';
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

const folder = process.argv[2];
const names = readdirSync(folder);
const outputs = [];
// @parallel perWorker(package:date-fns, package:lodash)
for (const name of names) {
  const output = summarise(readFileSync(join(folder, name), 'utf8'));
  outputs.push(output);
}
process.stdout.write(outputs.join('\n'));
