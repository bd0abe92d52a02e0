/** The one custom metric. Its value is the messages and probes stuck for five minutes, and its absence means that ticks have stopped. */
export const METRIC = { namespace: 'QuotaCanary', name: 'Undelivered', dimension: 'Stack' };

/** The fields that make a log line a CloudWatch metric. */
export function embeddedMetric(stackName: string, undelivered: number, now: number): object {
  const definition = {
    Namespace: METRIC.namespace,
    Dimensions: [[METRIC.dimension]],
    Metrics: [{ Name: METRIC.name, Unit: 'Count' }],
  };
  return {
    _aws: { Timestamp: now, CloudWatchMetrics: [definition] },
    [METRIC.dimension]: stackName,
    [METRIC.name]: undelivered,
  };
}
