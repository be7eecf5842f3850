import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Creates and fills a cluster file's topics. Each line of its input is
 * {@code NAME RECORD_SIZE SIZE TRAFFIC 1:2,2:3 KEY=VALUE...}.
 */
public class Seed {
    public static void main(String[] args) throws Exception {
        String servers = args[0];
        try (var admin = Admin.create(Map.of("bootstrap.servers", servers))) {
            for (String line : Files.readAllLines(Path.of(args[1]))) {
                String[] fields = line.split(" ");
                NewTopic topic = topic(fields);
                admin.createTopics(List.of(topic)).all().get();
                fill(servers, topic, Integer.parseInt(fields[1]), Long.parseLong(fields[2]));
            }
        }
    }

    private static NewTopic topic(String[] fields) {
        var assignment = new TreeMap<Integer, List<Integer>>();
        for (String replicas : fields[4].split(",")) {
            assignment.put(assignment.size(), Arrays.stream(replicas.split(":")).map(Integer::valueOf).toList());
        }
        var config = new TreeMap<String, String>();
        Arrays.stream(fields).skip(5).map(pair -> pair.split("=", 2)).forEach(pair -> config.put(pair[0], pair[1]));
        return new NewTopic(fields[0], assignment).configs(config);
    }

    private static void fill(String servers, NewTopic topic, int recordSize, long size) throws Exception {
        int partitions = topic.replicasAssignments().size();
        long records = size / partitions / recordSize;
        byte[] value = new byte[recordSize];
        try (var producer = Traffic.producer(servers)) {
            for (long record = 0; record < records; record++) {
                for (int partition = 0; partition < partitions; partition++) {
                    var sent = producer.send(new ProducerRecord<>(topic.name(), partition, null, value));
                    // A new leader may refuse the first record; later ones must not overtake it.
                    if (record == 0 || record == records - 1) {
                        sent.get();
                    }
                }
            }
        }
    }
}
