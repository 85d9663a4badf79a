// The franz-go peer: it marks what it has handled, and the client commits the marks every 5 s.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func number(text string) int64 {
	value, err := strconv.ParseInt(text, 10, 32)
	must(err)
	return value
}

func main() {
	job := os.Args[1:]
	if len(job) != 5 && len(job) != 7 {
		log.Fatal("usage: BROKERS GROUP TOPIC PARTITIONS RECORDS [FETCH_BYTES PARTITION_BYTES]")
	}
	topic, records := job[2], number(job[4])
	meter := newMeter(number(job[3]), records)
	options := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(job[0], ",")...),
		kgo.ConsumerGroup(job[1]),
		kgo.ConsumeTopics(topic),
		kgo.WithHooks(meter),
		kgo.AutoCommitMarks(),
		kgo.AutoCommitCallback(func(client *kgo.Client, _ *kmsg.OffsetCommitRequest, _ *kmsg.OffsetCommitResponse, err error) {
			if err == nil {
				meter.confirm(client.CommittedOffsets()[topic])
			}
		}),
	}
	if len(job) == 7 {
		options = append(options,
			kgo.FetchMaxBytes(int32(number(job[5]))),
			kgo.FetchMaxPartitionBytes(int32(number(job[6]))))
	}
	client, err := kgo.NewClient(options...)
	must(err)

	for meter.Records < records {
		fetches := client.PollFetches(context.Background())
		must(fetches.Err())
		fetches.EachPartition(func(partition kgo.FetchTopicPartition) {
			if count := len(partition.Records); count > 0 {
				meter.handle(partition.Records)
				// A mark covers what came before it, and one for each record would be slower.
				client.MarkCommitRecords(partition.Records[count-1])
			}
		})
	}
	meter.stopClock()
	must(client.CommitMarkedOffsets(context.Background()))
	meter.confirm(client.CommittedOffsets()[topic])
	client.Close()
	must(json.NewEncoder(os.Stdout).Encode(meter))
}
