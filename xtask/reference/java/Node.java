import kafka.Kafka;
import kafka.tools.StorageTool;

/** Formats a node's empty disks and starts it, as a start script does, but in one JVM. */
public class Node {
    public static void main(String[] args) {
        String clusterId = args[0];
        String properties = args[1];
        StorageTool.execute(new String[] {"format", "--ignore-formatted", "-t", clusterId, "-c", properties}, System.out);
        Kafka.main(new String[] {properties});
    }
}
