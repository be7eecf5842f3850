import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes to a topic with acks=all at a steady rate, spread evenly over its partitions. */
public class Traffic {
    public static void main(String[] args) throws Exception {
        String topic = args[1];
        byte[] value = new byte[Integer.parseInt(args[2])];
        long bytesPerSecond = Long.parseLong(args[3]);
        try (var producer = producer(args[0])) {
            int partitions = producer.partitionsFor(topic).size();
            long start = System.currentTimeMillis();
            for (long sent = 0; ; Thread.sleep(200)) {
                long due = (System.currentTimeMillis() - start) * bytesPerSecond / 1000 / value.length;
                for (; sent < due; sent++) {
                    producer.send(new ProducerRecord<>(topic, (int) (sent % partitions), null, value));
                }
            }
        }
    }

    static KafkaProducer<byte[], byte[]> producer(String servers) {
        Map<String, Object> config = Map.of("bootstrap.servers", servers, "linger.ms", 20, "batch.size", 128 * 1024);
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }
}
