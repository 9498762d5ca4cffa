/** Markup, as opposed to text. */
export class Html {
  constructor(readonly markup: string) {}
}

type Content = string | number | Html | readonly Content[];

/** A template whose values are escaped, unless they are markup already. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(String.raw({ raw: parts }, ...values.map(render)));
}

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (typeof content === 'object') return content.map(render).join('');
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
