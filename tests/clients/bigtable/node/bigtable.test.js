// Drives Rowboat with Bigtable's official Node client.
const assert = require('node:assert/strict');
const {after, before, test} = require('node:test');
const {Bigtable} = require('@google-cloud/bigtable');

const NOT_FOUND = 5;
const PERMISSION_DENIED = 7;
const TABLE = 'things';
const PATIENCE = {timeout: 120_000};

assert.ok(process.env.BIGTABLE_EMULATOR_HOST, 'BIGTABLE_EMULATOR_HOST must name a Rowboat node');

// Each cluster gets a profile of the same name.
const clusters = ['cluster-1', 'cluster-2'];
const clients = clusters.map(
  appProfileId => new Bigtable({projectId: 'test-project', appProfileId, metricsEnabled: false}),
);
const instances = clients.map(client => client.instance('node-driver'));
const [instance] = instances;
const [first, second] = instances.map(each => each.table(TABLE));
const admin = clients[0].admin.getTableAdminClient();

async function keys(table, options) {
  const [rows] = await table.getRows(options);
  return rows.map(row => row.id);
}

async function newest(table, key, family, qualifier) {
  const [row] = await table.row(key).get({decode: false});
  return row.data[family][qualifier][0].value;
}

function entry(key) {
  return {key, data: {cf: {open: 'value'}}};
}

before(async () => {
  for (const name of clusters) {
    const routing = instance.cluster(name);
    await instance.createAppProfile(name, {routing, allowTransactionalWrites: true, ignoreWarnings: true});
  }
  const inputType = {int64Type: {encoding: {bigEndianBytes: {}}}};
  const columnFamilies = {cf: {}, sum: {valueType: {aggregateType: {inputType, sum: {}}}}};
  await admin.createTable({parent: instance.name, tableId: TABLE, table: {columnFamilies}});
});

after(() => Promise.all([admin, ...clients].map(client => client.close())));

test('a read that finds nothing ends', PATIENCE, async () => {
  assert.deepEqual(await keys(first), []);
  assert.deepEqual(await keys(first, {keys: ['absent']}), []);
  assert.deepEqual(await first.row('absent').exists(), [false]);
  await assert.rejects(keys(instance.table('missing')), {code: NOT_FOUND});
});

test('a simple write', PATIENCE, async () => {
  const large = Buffer.alloc(5 << 20, 'x'); // More than Rowboat puts in one response.
  await first.row('simple').save({cf: {large}});
  assert.ok(large.equals(await newest(first, 'simple', 'cf', 'large')));
});

test('increments and appends', PATIENCE, async () => {
  const row = first.row('rules');
  for (const expected of [21, 42]) {
    const [count] = await row.increment('cf:count', 21);
    assert.equal(count, expected);
    await row.createRules([{column: 'cf:text', append: 'ab'}]);
  }
  assert.equal(String(await newest(first, 'rules', 'cf', 'text')), 'abab');
});

test('a conditional write', PATIENCE, async () => {
  for (const owner of ['early', 'late']) {
    const onNoMatch = [{method: 'insert', data: {cf: {owner}}}];
    const [taken] = await first.row('claim').filter({column: 'owner'}, {onNoMatch});
    assert.equal(taken, owner === 'late');
  }
  assert.equal(String(await newest(first, 'claim', 'cf', 'owner')), 'early');
});

test('a batch, and reads of it', PATIENCE, async () => {
  const names = Array.from({length: 900}, (_, index) => `batch-${100 + index}`);
  await first.insert(names.map(entry));
  assert.deepEqual(await keys(first, {prefix: 'batch-'}), names);
  assert.deepEqual(await keys(first, {start: 'batch-12', limit: 2}), ['batch-120', 'batch-121']);
  assert.deepEqual(await keys(first, {filter: {row: /.*[12]00/}}), ['batch-100', 'batch-200']);
});

test('an entry of a batch fails alone', PATIENCE, async () => {
  const misplaced = {key: 'mixed-bad', data: {missing: {open: 'value'}}};
  await assert.rejects(first.insert([entry('mixed-good'), misplaced]), failure => {
    assert.deepEqual(failure.errors.map(error => error.code), [NOT_FOUND]);
    return true;
  });
  assert.deepEqual(await keys(first, {prefix: 'mixed-'}), ['mixed-good']);
});

test('an authorized view', PATIENCE, async () => {
  const subsetView = {rowPrefixes: [Buffer.from('in')], familySubsets: {cf: {qualifiers: [Buffer.from('open')]}}};
  const request = {parent: first.name, authorizedViewId: 'view', authorizedView: {subsetView}};
  const [operation] = await admin.createAuthorizedView(request);
  await operation.promise();
  const view = instance.view(TABLE, 'view');
  await first.insert(entry('hidden'));
  await view.insert(entry('inside'));
  await assert.rejects(view.increment({rowId: 'inside', column: 'cf:closed'}, 1), {code: PERMISSION_DENIED});
  assert.deepEqual(await keys(view), ['inside']);
});

test('a token covers sums in both clusters', PATIENCE, async () => {
  for (const [table, intValue] of [[first, 40], [second, 2]]) {
    const addToCell = {
      familyName: 'sum',
      columnQualifier: {rawValue: Buffer.from('total')},
      timestamp: {rawTimestampMicros: 0},
      input: {intValue},
    };
    await table.mutate({rowKey: Buffer.from('total'), mutations: [{addToCell}]}, {rawMutation: true});
  }
  assert.deepEqual(await first.waitForReplication(), [true]);
  for (const table of [first, second]) {
    assert.equal(await newest(table, 'total', 'sum', 'total'), 42);
  }
});
