/** A marked loop whose iterations each give the value of `body`, after `setUp`. */
export function each(body: string, setUp = '', count = 24) {
  return `${setUp}
    const out = [];
    // @parallel
    for (let i = 0; i < ${count}; i++) out[i] = ${body.includes('await') ? 'await (async ' : '('}() => { ${body} })();
    show(out);`;
}
