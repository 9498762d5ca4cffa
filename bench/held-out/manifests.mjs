// yaml: raises the image tag in each deployment manifest, keeping its comments.
import YAML from 'yaml';
import { between, list, phrase, scale } from './sample.mjs';

const container = () => `    - name: ${phrase(1)} # ${phrase(4)}
      image: registry.example/${phrase(1)}:1.${between(0, 9)}
      ports: [${between(1000, 9000)}, ${between(1000, 9000)}]
      env:
        - { name: MODE, value: "${phrase(2)}" }`;
const files = list(1100 * scale, (n) => ({
  name: `service-${n}.yaml`,
  text: `kind: Deployment\nspec:\n  replicas: ${between(1, 5)}\n  containers:\n${list(20, container).join('\n')}\n`,
}));

const updated = new Map();
// @parallel
for (const { name, text } of files) {
  const document = YAML.parseDocument(text);
  for (const entry of document.getIn(['spec', 'containers']).items) {
    entry.set('image', entry.get('image').replace(/:1\./, ':2.'));
  }
  updated.set(name, String(document));
}
console.log(updated.size, [...updated.values()].join('').length, updated.get('service-0.yaml').slice(0, 200));
