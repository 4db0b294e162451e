import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Joins copies of a recording, each starting where the one before ends.
 * Usage: java Repeat.java IN.jfr OUT.jfr COPIES
 */
public class Repeat {
    private static final int SIZE = 8, START = 32, DURATION = 40, HEADER = 68;

    public static void main(String[] args) throws Exception {
        try (var in = FileChannel.open(Path.of(args[0]));
                var out = FileChannel.open(Path.of(args[1]), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            long start = header(in, 0).getLong(START), end = start;
            for (int copy = 0; copy < Integer.parseInt(args[2]); copy++) {
                long shift = end - start;
                for (long at = 0; at < in.size(); at += header(in, at).getLong(SIZE)) {
                    ByteBuffer header = header(in, at);
                    header.putLong(START, header.getLong(START) + shift);
                    end = header.getLong(START) + header.getLong(DURATION);
                    out.write(header);
                    out.write(in.map(FileChannel.MapMode.READ_ONLY, at + HEADER, header.getLong(SIZE) - HEADER));
                }
            }
        }
    }

    private static ByteBuffer header(FileChannel in, long at) throws Exception {
        ByteBuffer header = ByteBuffer.allocate(HEADER);
        in.read(header, at);
        return header.flip();
    }
}
