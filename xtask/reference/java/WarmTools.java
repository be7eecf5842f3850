import java.io.FileInputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.KafkaAdminClient;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.utils.Exit;

/**
 * Runs one tool's {@code main} after another in the same JVM, at a tenth of the cost of starting one
 * for each. Calls arrive from {@code bin/kafka-tool} through named pipes.
 */
public class WarmTools {
    private static final Path FOLDER = Path.of("/srv/warm");

    /** Stands in for the end of the process; a tool that catches it cannot change the code. */
    private static class Exited extends Error {}

    private static final List<Runnable> SHUTDOWN_HOOKS = new ArrayList<>();
    private static Integer status;

    public static void main(String[] args) throws Exception {
        Exit.setShutdownHookAdder((name, hook) -> SHUTDOWN_HOOKS.add(hook));
        Exit.setExitProcedure((code, message) -> {
            end(code);
            throw new Exited();
        });
        while (true) {
            run(Files.readAllLines(FOLDER.resolve("request")));
            Files.writeString(FOLDER.resolve("status"), status + "\n");
        }
    }

    private static void run(List<String> request) throws Exception {
        try (var stdin = new FileInputStream(FOLDER + "/stdin");
                var stdout = new PrintStream(FOLDER + "/stdout");
                var stderr = new PrintStream(FOLDER + "/stderr")) {
            System.setIn(stdin);
            System.setOut(stdout);
            System.setErr(stderr);
            status = null;
            restart(KafkaAdminClient.class, "ADMIN_CLIENT_ID_SEQUENCE");
            restart(ProducerConfig.class, "PRODUCER_CLIENT_ID_SEQUENCE");
            Object arguments = request.stream().skip(1).toArray(String[]::new);
            try {
                Class.forName(request.get(0)).getMethod("main", String[].class).invoke(null, arguments);
                end(0);
            } catch (InvocationTargetException thrown) {
                if (status == null) {
                    stderr.print("Exception in thread \"main\" ");
                    thrown.getCause().printStackTrace(stderr);
                    end(1);
                }
            }
        }
    }

    /** Does what the end of the process would, the first time that it is called. */
    private static void end(int code) {
        if (status == null) {
            status = code;
            SHUTDOWN_HOOKS.forEach(Runnable::run);
            SHUTDOWN_HOOKS.clear();
            System.setOut(new PrintStream(PrintStream.nullOutputStream()));
            System.setErr(System.out);
        }
    }

    /** Clients number themselves from 1 in each process. */
    private static void restart(Class<?> owner, String counter) throws Exception {
        var field = owner.getDeclaredField(counter);
        field.setAccessible(true);
        ((AtomicInteger) field.get(null)).set(1);
    }
}
