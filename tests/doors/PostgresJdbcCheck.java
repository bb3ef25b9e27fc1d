// test_postgres_drivers.py runs this with a URL.

import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.*;
import java.time.OffsetDateTime;
import java.util.*;
import org.postgresql.PGConnection;
import org.postgresql.util.PGobject;

public class PostgresJdbcCheck {
  interface Action {
    void run() throws SQLException;
  }

  static void expect(Object found, Object wanted) {
    if (!Objects.equals(found, wanted)) throw new AssertionError(found + " is not " + wanted);
  }

  static String stateOf(Action action) {
    try {
      action.run();
    } catch (SQLException error) {
      return error.getSQLState();
    }
    throw new AssertionError("it succeeded");
  }

  static List<Object> column(ResultSet rows, String name) throws SQLException {
    List<Object> all = new ArrayList<>();
    while (rows.next()) all.add(rows.getObject(name));
    return all;
  }

  // As pgvector-java sends one. The driver looks its type up in the catalog.
  static PGobject vector(double x) throws SQLException {
    PGobject vector = new PGobject();
    vector.setType("vector");
    vector.setValue("[" + x + ",0]");
    return vector;
  }

  static void types(Connection db) throws SQLException {
    List<Object> sent =
        List.of(
            true, 7, 1L << 40, 0.5f, 0.1, new BigDecimal("-12.6250"), "na\u00efve", new UUID(1, 2));
    OffsetDateTime time = OffsetDateTime.parse("2024-02-29T12:30:01.5Z");
    db.createStatement()
        .execute(
            "CREATE TABLE kinds (a bool, b int, c bigint, d real, e float8, f numeric, g text,"
                + " h uuid, i timestamptz, j text[])");
    PreparedStatement insert =
        db.prepareStatement("INSERT INTO kinds VALUES (?" + ",?".repeat(9) + ") RETURNING *");
    for (int i = 0; i < sent.size(); i++) insert.setObject(i + 1, sent.get(i));
    insert.setObject(9, time);
    insert.setArray(10, db.createArrayOf("text", new String[] {"a", "b,c"}));
    // After five runs, it is prepared by name and its results are binary.
    for (int run = 0; run < 8; run++) {
      ResultSet row = insert.executeQuery();
      row.next();
      for (int i = 0; i < sent.size(); i++) expect(row.getObject(i + 1), sent.get(i));
      expect(row.getObject(9, OffsetDateTime.class), time);
      expect(List.of((Object[]) row.getArray(10).getArray()), List.of("a", "b,c"));
    }
  }

  static void search(Connection db) throws Exception {
    db.createStatement().execute("CREATE TABLE t (id serial PRIMARY KEY, v vector(2))");
    db.setAutoCommit(false);
    PreparedStatement insert =
        db.prepareStatement("INSERT INTO t (v) VALUES (?)", Statement.RETURN_GENERATED_KEYS);
    for (int x = 1; x <= 300; x++) {
      insert.setObject(1, vector(x));
      insert.addBatch();
    }
    expect(insert.executeBatch().length, 300);
    expect(column(insert.getGeneratedKeys(), "id").get(299), 300);
    StringReader more = new StringReader("[301,0]\n");
    expect(db.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY t (v) FROM STDIN", more), 1L);
    db.createStatement().execute("CREATE INDEX ON t USING hnsw (v vector_l2_ops)");
    Savepoint before = db.setSavepoint();
    expect(stateOf(() -> db.createStatement().execute("INSERT INTO t VALUES (1)")), "23505");
    db.rollback(before);
    db.commit();

    PreparedStatement near = db.prepareStatement("SELECT * FROM t ORDER BY v <-> ? LIMIT ?");
    near.setFetchSize(2);
    for (int x = 5; x < 13; x++) {
      near.setObject(1, vector(x + 0.1));
      near.setInt(2, 3);
      expect(column(near.executeQuery(), "id"), List.of(x, x + 1, x - 1));
    }
    ResultSet rows = near.executeQuery();
    expect(rows.getMetaData().getColumnTypeName(2), "vector");
    expect(rows.getMetaData().isAutoIncrement(1), true);
    expect(column(rows, "v").get(0).toString(), "[12,0]");
    db.setAutoCommit(true);
  }

  static void metadata(Connection db) throws SQLException {
    DatabaseMetaData about = db.getMetaData();
    expect(db.isValid(0), true);
    expect(db.getSchema(), "public");
    expect(db.getTransactionIsolation(), Connection.TRANSACTION_READ_COMMITTED);
    ResultSet tables = about.getTables(null, "public", "t", new String[] {"TABLE"});
    expect(column(tables, "TABLE_NAME"), List.of("t"));
    ResultSet columns = about.getColumns(null, "public", "t", "%");
    expect(column(columns, "TYPE_NAME"), List.of("serial", "vector"));

    db.createStatement().execute("CREATE TABLE pairs (a int, b text, c int, PRIMARY KEY (b, a))");
    db.createStatement().execute("CREATE INDEX by_c ON pairs (c DESC, a)");
    expect(column(about.getPrimaryKeys(null, "public", "pairs"), "COLUMN_NAME"), List.of("b", "a"));
    expect(column(about.getPrimaryKeys(null, "public", "pairs"), "KEY_SEQ"), List.of(1, 2));
    ResultSet indexes = about.getIndexInfo(null, "public", "pairs", false, false);
    List<String> keys = new ArrayList<>();
    while (indexes.next()) {
      keys.add(
          String.join(
              " ",
              indexes.getString("INDEX_NAME"),
              indexes.getString("COLUMN_NAME"),
              indexes.getString("ASC_OR_DESC")));
    }
    expect(keys, List.of("pairs_pkey b A", "pairs_pkey a A", "by_c c D", "by_c a A"));
    ResultSet identifier = about.getBestRowIdentifier(null, "public", "t", 0, false);
    expect(column(identifier, "COLUMN_NAME"), List.of("id"));
  }

  static void cancel(Connection db, Connection other) throws SQLException {
    other.setAutoCommit(false);
    other.createStatement().execute("DELETE FROM t WHERE id = 1");
    Statement waiting = db.createStatement();
    waiting.setQueryTimeout(1);
    expect(stateOf(() -> waiting.execute("DELETE FROM t WHERE id = 1")), "57014");
    other.rollback();
    expect(db.createStatement().executeUpdate("DELETE FROM t WHERE id = 1"), 1);
  }

  public static void main(String[] arguments) throws Exception {
    try (Connection db = DriverManager.getConnection(arguments[0]);
        Connection other = DriverManager.getConnection(arguments[0])) {
      types(db);
      search(db);
      metadata(db);
      cancel(db, other);
    }
    System.out.println("passed");
  }
}
