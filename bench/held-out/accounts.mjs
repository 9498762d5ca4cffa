// bcryptjs: hashes the passwords of accounts that are being imported.
import bcrypt from 'bcryptjs';
import { list, phrase, scale } from './sample.mjs';

const accounts = list(300 * scale, (id) => ({
  id,
  password: phrase(3),
  salt: `$2b$08$${String(id).padEnd(21, 'x')}e`,
}));

function migrate(users) {
  const rows = [];
  // @parallel
  for (const user of users) {
    rows.push({ id: user.id, hash: bcrypt.hashSync(user.password, user.salt) });
  }
  return rows;
}

for (const { id, hash } of migrate(accounts)) console.log(`${id},${hash}`);
