import java.io.FileInputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.utils.Exit;

/**
 * Runs one tool's {@code main} after another in the same JVM, at a tenth of the cost of starting one
 * for each. Only differential runs use it: transcripts start a JVM for every command.
 */
public class WarmTools {
    private static final Path FOLDER = Path.of("/srv/warm");

    /** Stands in for the end of the process; a tool that catches it cannot change the code. */
    private static class Exited extends Error {}

    private static Integer status;

    public static void main(String[] args) throws Exception {
        Exit.setExitProcedure((code, message) -> {
            if (status == null) {
                status = code;
                System.setOut(new PrintStream(PrintStream.nullOutputStream()));
                System.setErr(System.out);
            }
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
            Object arguments = request.stream().skip(1).toArray(String[]::new);
            try {
                Class.forName(request.get(0)).getMethod("main", String[].class).invoke(null, arguments);
                status = status == null ? 0 : status;
            } catch (InvocationTargetException thrown) {
                if (status == null) {
                    stderr.print("Exception in thread \"main\" ");
                    thrown.getCause().printStackTrace(stderr);
                    status = 1;
                }
            }
        }
    }
}
