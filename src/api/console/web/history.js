// Turns the nodes' running totals into samples of rates and latencies.

export const WINDOW_MILLIS = 120_000;

export const linkName = (from, to) => `${from} → ${to}`;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// What a node did between two reports. A node that has restarted counts from zero again.
function difference(now, before) {
  const counts = now.counts.map((count, bucket) => count - before.counts[bucket]);
  return counts.some((count) => count < 0) ? now : { counts, faults: now.faults - before.faults };
}

// Each bucket ends at twice the bound of the one before. Requests are taken to lie evenly in it.
function quantile(counts, share, firstBound) {
  let rank = share * sum(counts);
  for (const [bucket, count] of counts.entries()) {
    if (count > 0 && rank <= count) {
      const high = firstBound * 2 ** bucket;
      const low = bucket === 0 ? 0 : high / 2;
      return low + ((high - low) * rank) / count;
    }
    rank -= count;
  }
  return null;
}

function sampleOf(status, before, time) {
  const seconds = (time - before.time) / 1000;
  const changes = Object.entries(status.traffic)
    .filter(([name]) => Object.hasOwn(before.traffic, name))
    .map(([name, now]) => ({ name, ...difference(now, before.traffic[name]) }));
  const counts = (changes[0]?.counts ?? []).map((_, bucket) =>
    sum(changes.map((change) => change.counts[bucket])),
  );
  const links = status.clusters.flatMap((cluster) =>
    cluster.replication.map((link) => [linkName(cluster.name, link.to), link.lag_micros]),
  );
  return {
    time,
    rate: sum(counts) / seconds,
    faultRate: sum(changes.map((change) => change.faults)) / seconds,
    median: quantile(counts, 0.5, status.first_bound_micros),
    tail: quantile(counts, 0.99, status.first_bound_micros),
    rateByNode: new Map(changes.map((change) => [change.name, sum(change.counts) / seconds])),
    lagByLink: new Map(links),
  };
}

export class History {
  samples = [];
  #last = null;

  add(status, time) {
    if (this.#last !== null) {
      this.samples.push(sampleOf(status, this.#last, time));
    }
    this.#last = { time, traffic: status.traffic };
    this.samples = this.samples.filter((sample) => time - sample.time <= WINDOW_MILLIS);
  }

  // Leaves a gap in the plots, where an average over the outage would mislead.
  interrupt(time) {
    this.#last = null;
    this.samples.push({ time, rateByNode: new Map(), lagByLink: new Map() });
  }
}
