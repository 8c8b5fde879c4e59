import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** How a key's bytes become an object. Each call makes a new one, with no remembered hash. */
enum KeyType {
  INTEGER(8) {
    @Override
    Object decode(byte[] bytes, int at) {
      return (long) LONGS.get(bytes, at);
    }
  },
  STRING(20) {
    @Override
    Object decode(byte[] bytes, int at) {
      return new PackedKey(
          (long) LONGS.get(bytes, at),
          (long) LONGS.get(bytes, at + 8),
          (int) INTS.get(bytes, at + 16));
    }
  };

  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  final int width;

  KeyType(int width) {
    this.width = width;
  }

  abstract Object decode(byte[] bytes, int at);

  /** One object where a String is two, hashed by the word rather than by the byte. */
  private record PackedKey(long head, long middle, int tail) {
    private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

    @Override
    public int hashCode() {
      return Long.hashCode(((head * MULTIPLIER + middle) * MULTIPLIER + tail) * MULTIPLIER);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof PackedKey key
          && head == key.head
          && middle == key.middle
          && tail == key.tail;
    }
  }
}
