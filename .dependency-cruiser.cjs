// A folder of src may import only the folders before it.
const LAYERS = [
  'contract',
  'cluster',
  'allocator',
  'ledger',
  'worker',
  'kafka',
  'projector',
  'simulator',
  'audit',
  'importers',
  'client',
  'http',
  'web',
  'cli',
];

const error = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    ...LAYERS.slice(0, -1).map((layer, i) =>
      error(
        `${layer}-imports-upward`,
        { path: `^src/${layer}/` },
        { path: `^src/(${LAYERS.slice(i + 1).join('|')})/` },
      ),
    ),
    error('kafkajs-stays-in-its-adapter', { pathNot: '^src/kafka/' }, { path: 'node_modules/kafkajs/' }),
    error('the-core-has-no-io', { path: '^src/(cluster|allocator)/' }, { dependencyTypes: ['core'] }),
    error('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
