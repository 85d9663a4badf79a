import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The twin of programs/meter.c, for one consumer thread. */
final class Meter {
    private static final int MOST_SAMPLES = 8192;

    private record Sample(long offset, long ackedNanos) {}

    private final long records;
    private final long sampleMask;
    private final List<ArrayDeque<Sample>> samples = new ArrayList<>();
    private final long[] confirmedOffsets;
    private final List<Long> latencies = new ArrayList<>();
    private long handled, offsetSum, confirmed, commits, worstReplay;
    private long firstNanos, lastNanos, firstCpuNanos, lastCpuNanos;

    Meter(int partitions, long records) {
        this.records = records;
        int shift = 0;
        while (records >> shift > MOST_SAMPLES) {
            shift++;
        }
        sampleMask = (1L << shift) - 1;
        confirmedOffsets = new long[partitions];
        for (int i = 0; i < partitions; i++) {
            samples.add(new ArrayDeque<>());
        }
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    /** True for the last record. */
    boolean handle(int partition, long offset) {
        if (handled == 0) {
            firstCpuNanos = cpuNanos();
            firstNanos = System.nanoTime();
        }
        if ((offset & sampleMask) == 0) {
            samples.get(partition).add(new Sample(offset, System.nanoTime()));
        }
        offsetSum += offset;
        if (++handled != records) {
            return false;
        }
        lastNanos = System.nanoTime();
        lastCpuNanos = cpuNanos();
        return true;
    }

    void countCommit() {
        commits++;
        worstReplay = Math.max(worstReplay, handled - confirmed);
    }

    void confirm(int partition, long offset) {
        long now = System.nanoTime();
        confirmed += offset - confirmedOffsets[partition];
        confirmedOffsets[partition] = offset;
        ArrayDeque<Sample> waiting = samples.get(partition);
        while (!waiting.isEmpty() && waiting.peek().offset() < offset) {
            latencies.add(now - waiting.remove().ackedNanos());
        }
    }

    private double percentile(int percent) {
        return latencies.get((latencies.size() - 1) * percent / 100) / 1e9;
    }

    String report() {
        Collections.sort(latencies);
        return String.format(
                Locale.ROOT,
                "{\"records\": %d, \"offset_sum\": %d, \"seconds\": %f, \"cpu_seconds\": %f,"
                        + " \"p50\": %f, \"p99\": %f, \"commits\": %d, \"worst_replay\": %d}",
                handled, offsetSum, (lastNanos - firstNanos) / 1e9,
                (lastCpuNanos - firstCpuNanos) / 1e9, percentile(50), percentile(99), commits,
                worstReplay);
    }
}
