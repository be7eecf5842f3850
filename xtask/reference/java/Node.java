import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import kafka.Kafka;
import kafka.tools.StorageTool;

/**
 * {@code Node PROPERTIES [FORMAT_OPTION]...} starts a node. Given options, it first formats the empty
 * disks, as a container's start script does, but in the same JVM.
 */
public class Node {
    public static void main(String[] args) {
        String properties = args[0];
        if (args.length > 1) {
            var words = new ArrayList<>(List.of("format", "--ignore-formatted", "-c", properties));
            words.addAll(Arrays.asList(args).subList(1, args.length));
            StorageTool.execute(words.toArray(String[]::new), System.out);
        }
        Kafka.main(new String[] {properties});
    }
}
