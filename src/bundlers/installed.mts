// parfor starts its workers from its own files, so it cannot live inside a bundle. The `module` condition in
// package.json, which only bundlers follow, leads them here, and this loads the installed package at run time.

export function loadInstalled(specifier: string): unknown {
  // Not by `import` or `require`, which a bundler would follow.
  const { createRequire } = process.getBuiltinModule('node:module');
  const bundle = /((?:file:\/\/|\/|[a-z]:\\).*?):\d+:\d+\)?$/im.exec(new Error().stack ?? '')?.[1];
  for (const place of [bundle, process.argv[1], `${process.cwd()}/`]) {
    let load: (() => unknown) | undefined;
    try {
      const requireThere = createRequire(place!);
      const file = requireThere.resolve(specifier);
      load = () => requireThere(file);
    } catch {
      // Not from this place.
    }
    if (load) return load();
  }
  throw new Error(
    'parfor cannot be bundled, since its workers start from its own files. Treat it as external: install it ' +
      '(npm install parfor) where the bundle runs.',
  );
}
