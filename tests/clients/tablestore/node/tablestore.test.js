// Drives Rowboat with Tablestore's official Node SDK.
const assert = require('node:assert/strict');
const { before, test } = require('node:test');
const TableStore = require('tablestore');

const { Condition, Long, RowExistenceExpectation } = TableStore;
const tableName = 'images';
const ignore = new Condition(RowExistenceExpectation.IGNORE, null);

function connect(secretAccessKey) {
  const endpoint = process.env.TABLESTORE_ENDPOINT;
  assert.ok(endpoint, 'TABLESTORE_ENDPOINT is not set');
  return new TableStore.Client({ endpoint, instancename: 'node', accessKeyId: 'rowboat', secretAccessKey });
}

const client = connect('rowboat');
const keyOf = (user, id = Long.fromNumber(0)) => [{ user }, { id }];
const valuesOf = (row) => Object.fromEntries(row.attributes.map((cell) => [cell.columnName, `${cell.columnValue}`]));
const increment = (step) => ({ INCREMENT: [{ count: Long.fromNumber(step) }] });
const returnCount = { returnType: TableStore.ReturnType.AfterModify, returnColumns: ['count'] };

async function update(user, changes, condition = ignore) {
  const request = { tableName, condition, primaryKey: keyOf(user), returnContent: returnCount };
  return valuesOf((await client.updateRow({ ...request, updateOfAttributeColumns: changes })).row);
}

function createTable(name, id) {
  return client.createTable({
    tableMeta: { tableName: name, primaryKey: [{ name: 'user', type: 'STRING' }, { name: 'id', type: 'INTEGER', ...id }] },
    reservedThroughput: { capacityUnit: { read: 0, write: 0 } },
    tableOptions: { timeToLive: -1, maxVersions: 1 },
  });
}

before(() => createTable(tableName));

test('a table is described, changed and deleted', async () => {
  await createTable('spare');
  await client.updateTable({ tableName: 'spare', tableOptions: { maxVersions: 4 } });
  assert.equal((await client.describeTable({ tableName: 'spare' })).tableOptions.maxVersions, 4);
  await client.deleteTable({ tableName: 'spare' });
  assert.deepEqual((await client.listTable({})).tableNames, [tableName]);
});

test('an image count changes with the images', async () => {
  assert.deepEqual(await update('ada', [{ PUT: [{ cat: 'png' }, { dog: 'gif' }] }, increment(2)]), { count: '2' });
  assert.deepEqual(await update('ada', [{ DELETE_ALL: ['cat'] }, increment(-1)]), { count: '1' });
  const absent = new Condition(RowExistenceExpectation.EXPECT_NOT_EXIST, null);
  await assert.rejects(update('ada', [increment(1)], absent), /OTSConditionCheckFail/);
  const { row } = await client.getRow({ tableName, primaryKey: keyOf('ada') });
  assert.deepEqual(valuesOf(row), { count: '1', dog: 'gif' });
});

test('concurrent increments return distinct values', async () => {
  const rows = await Promise.all(Array.from({ length: 100 }, () => update('hot', [increment(1)])));
  assert.equal(new Set(rows.map((row) => row.count)).size, 100);
});

test('batches and ranges', async () => {
  const keys = [1, 2, 3].map((id) => keyOf('batch', Long.fromNumber(id)));
  const rows = keys.map((primaryKey, index) => (
    { type: 'UPDATE', condition: ignore, primaryKey, attributeColumns: [increment(index)] }
  ));
  await client.batchWriteRow({ tables: [{ tableName, rows }] });
  const batch = await client.batchGetRow({ tables: [{ tableName, primaryKey: keys }] });
  assert.deepEqual(batch.tables[0].map((row) => valuesOf(row).count), ['0', '1', '2']);
  const range = await client.getRange({
    tableName,
    direction: TableStore.Direction.BACKWARD,
    inclusiveStartPrimaryKey: keyOf('batch', TableStore.INF_MAX),
    exclusiveEndPrimaryKey: keyOf('batch', TableStore.INF_MIN),
    columnFilter: new TableStore.SingleColumnCondition('count', Long.fromNumber(1), TableStore.ComparatorType.NOT_EQUAL),
  });
  assert.deepEqual(range.rows.map((row) => valuesOf(row).count), ['2', '0']);
});

test('generated keys rise', async () => {
  await createTable('inbox', { option: 'AUTO_INCREMENT' });
  const append = async () => (await client.putRow({
    tableName: 'inbox',
    condition: ignore,
    primaryKey: keyOf('ada', TableStore.PK_AUTO_INCR),
    attributeColumns: [{ text: 'hello' }],
    returnContent: { returnType: TableStore.ReturnType.Primarykey },
  })).row.primaryKey[1].value.toNumber();
  assert.ok(await append() < await append());
});

test('a wrong secret is refused', () => assert.rejects(connect('guess').listTable({}), /OTSAuthFailed/));
