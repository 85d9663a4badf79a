import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;

/**
 * Spring Kafka's listener container with an empty record listener. Each line of input is a run,
 * "BROKERS GROUP TOPIC PARTITIONS RECORDS MODE", or "collect", and gets one line of output.
 */
public final class SpringPeer {
    private static final int PATIENCE_SECONDS = 120;
    private static final int ACK_COUNT = 1000; // ackline's default; Spring's is 1

    private static volatile Meter meter;

    private SpringPeer() {}

    /** The client's own way to hear of each commit that the broker has confirmed. */
    public static final class Commits implements ConsumerInterceptor<byte[], byte[]> {
        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
            meter.countCommit();
            offsets.forEach((place, commit) -> meter.confirm(place.partition(), commit.offset()));
        }

        @Override
        public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
            return records;
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }

    private static String run(String[] job) throws InterruptedException {
        Meter current = new Meter(Integer.parseInt(job[3]), Long.parseLong(job[4]));
        meter = current;
        AckMode mode = AckMode.valueOf(job[5]);
        boolean manual = mode == AckMode.MANUAL || mode == AckMode.MANUAL_IMMEDIATE;
        Map<String, Object> client = Map.of(
                ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, job[0],
                ConsumerConfig.GROUP_ID_CONFIG, job[1],
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest",
                ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class,
                ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class,
                ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG, Commits.class.getName());

        ContainerProperties properties = new ContainerProperties(job[2]);
        properties.setAckMode(mode);
        properties.setAckCount(ACK_COUNT);
        properties.setStopImmediate(true);
        var container = new KafkaMessageListenerContainer<byte[], byte[]>(
                new DefaultKafkaConsumerFactory<>(client), properties);
        CountDownLatch stopped = new CountDownLatch(1);
        AcknowledgingMessageListener<byte[], byte[]> listener = (record, acknowledgment) -> {
            boolean last = current.handle(record.partition(), record.offset());
            if (manual) {
                acknowledgment.acknowledge();
            }
            if (last) {
                container.stop(stopped::countDown);
            }
        };
        container.setupMessageListener(listener);
        container.start();
        if (!stopped.await(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            System.err.println("Spring Kafka did not finish in " + PATIENCE_SECONDS + " s");
            System.exit(1);
        }
        return current.report();
    }

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        System.out.println("ready");
        for (String line; (line = input.readLine()) != null; ) {
            if (line.equals("collect")) {
                System.gc(); // or one run's heap would count towards the next one's peak
                System.out.println("collected");
            } else {
                System.out.println(run(line.split(" ")));
            }
        }
    }
}
