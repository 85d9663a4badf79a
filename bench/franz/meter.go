package main

import (
	"sort"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const mostSamples = 8192

type sample struct {
	offset int64
	acked  time.Time
}

// meter is the twin of programs/meter.c. Its exported fields are the report.
type meter struct {
	Records     int64   `json:"records"`
	OffsetSum   int64   `json:"offset_sum"`
	Seconds     float64 `json:"seconds"`
	CPUSeconds  float64 `json:"cpu_seconds"`
	P50         float64 `json:"p50"`
	P99         float64 `json:"p99"`
	Commits     int64   `json:"commits"`
	WorstReplay int64   `json:"worst_replay"`

	lock       sync.Mutex
	sampleMask int64
	samples    [][]sample
	latencies  []float64
	offsets    []int64 // the confirmed one of each partition
	confirmed  int64
	started    sync.Once
	first      time.Time
	firstCPU   float64
}

func newMeter(partitions, records int64) *meter {
	shift := 0
	for records>>shift > mostSamples {
		shift++
	}
	return &meter{
		sampleMask: 1<<shift - 1,
		samples:    make([][]sample, partitions),
		offsets:    make([]int64, partitions),
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

// OnBrokerRead starts the clock. The other clients deliver a first record as soon as a fetch has
// arrived. This one decodes the whole fetch first, and that work must not go untimed.
func (m *meter) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	if key == kmsg.Fetch.Int16() {
		m.started.Do(func() { m.firstCPU, m.first = cpuSeconds(), time.Now() })
	}
}

func (m *meter) handle(records []*kgo.Record) {
	m.lock.Lock()
	defer m.lock.Unlock()
	for _, record := range records {
		if record.Offset&m.sampleMask == 0 {
			waiting := &m.samples[record.Partition]
			*waiting = append(*waiting, sample{record.Offset, time.Now()})
		}
		m.OffsetSum += record.Offset
		m.Records++
	}
}

func (m *meter) stopClock() {
	m.Seconds, m.CPUSeconds = time.Since(m.first).Seconds(), cpuSeconds()-m.firstCPU
}

// confirm takes all that the group has committed so far.
func (m *meter) confirm(offsets map[int32]kgo.EpochOffset) {
	m.lock.Lock()
	defer m.lock.Unlock()
	before := m.confirmed
	for partition, at := range offsets {
		if at.Offset <= m.offsets[partition] {
			continue
		}
		m.confirmed += at.Offset - m.offsets[partition]
		m.offsets[partition] = at.Offset
		waiting := m.samples[partition]
		for ; len(waiting) > 0 && waiting[0].offset < at.Offset; waiting = waiting[1:] {
			m.latencies = append(m.latencies, time.Since(waiting[0].acked).Seconds())
		}
		m.samples[partition] = waiting
	}
	if m.confirmed == before {
		return
	}
	m.Commits++
	if m.Records-before > m.WorstReplay {
		m.WorstReplay = m.Records - before
	}
	sort.Float64s(m.latencies)
	last := len(m.latencies) - 1
	m.P50, m.P99 = m.latencies[last*50/100], m.latencies[last*99/100]
}
