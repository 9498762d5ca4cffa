// qrcode: makes the QR code of each ticket for an event.
import QRCode from 'qrcode';
import { between, list, phrase, scale } from './sample.mjs';

const tickets = list(4000 * scale, (id) => ({ id, holder: phrase(2), seat: `${between(1, 40)}-${between(1, 60)}` }));

// @parallel
for (const ticket of tickets) {
  const link = `https://tickets.example/${ticket.id}?${new URLSearchParams({ holder: ticket.holder, seat: ticket.seat })}`;
  const { modules } = QRCode.create(link, { errorCorrectionLevel: 'H' });
  ticket.code = Buffer.from(modules.data).toString('base64');
}
console.log(new Set(tickets.map(({ code }) => code)).size, tickets.at(-1).code.slice(0, 80));
