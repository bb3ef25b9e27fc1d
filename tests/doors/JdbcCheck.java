// test_mariadb.py runs this with a server's port, and a file that holds a slow query.

import java.io.StringReader;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.*;
import java.time.LocalDateTime;
import java.util.*;
import java.util.concurrent.*;

public class JdbcCheck {
  interface Action {
    void run() throws SQLException;
  }

  static void expect(Object found, Object wanted) {
    if (!Objects.equals(found, wanted)) throw new AssertionError(found + " is not " + wanted);
  }

  static SQLException failure(Action action) {
    try {
      action.run();
    } catch (SQLException error) {
      return error;
    }
    throw new AssertionError("it succeeded");
  }

  static List<Object> values(ResultSet rows) throws SQLException {
    List<Object> all = new ArrayList<>();
    while (rows.next()) {
      for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) all.add(rows.getObject(i));
    }
    return all;
  }

  static List<Object> values(Connection db, String query) throws SQLException {
    try (PreparedStatement statement = db.prepareStatement(query)) {
      return values(statement.executeQuery());
    }
  }

  static void types(Connection db, boolean onServer) throws SQLException {
    db.createStatement()
        .execute(
            "CREATE TABLE t (body TEXT, u INT, big BIGINT, b BOOL, f FLOAT, d DOUBLE, at TIMESTAMP,"
                + " s STRING, j JSON, v FLOAT_VECTOR knn_type='hnsw' knn_dims='2')");
    String text = "it's \"na\u00efve\" \\ ? \n\0 \ud83c\udf3e".repeat(50);
    PreparedStatement insert = db.prepareStatement("INSERT INTO t VALUES (?" + ",?".repeat(10) + ")");
    // The driver falls back to its own substitution if the server refuses to prepare.
    expect(insert.getClass().getSimpleName().startsWith("ServerSide"), onServer);
    insert.setShort(1, (short) 1);
    insert.setCharacterStream(2, new StringReader(text));
    insert.setLong(3, 4294967295L);
    insert.setLong(4, Long.MIN_VALUE);
    insert.setBoolean(5, true);
    insert.setFloat(6, 0.1f);
    insert.setBigDecimal(7, new BigDecimal("-12.625"));
    insert.setObject(8, LocalDateTime.of(2024, 2, 29, 12, 30, 1));
    insert.setString(9, text);
    insert.setString(10, "{\"a\": [1, 2]}");
    insert.setString(11, "[3, 4]");
    expect(insert.executeUpdate(), 1);
    insert.setByte(1, (byte) 2);
    for (int i = 2; i <= 11; i++) insert.setNull(i, Types.VARCHAR);
    insert.setDouble(7, 1.0 / 3);
    insert.setDate(8, java.sql.Date.valueOf("1970-01-02"));
    insert.executeUpdate();

    expect(
        values(db, "SELECT * FROM t WHERE id = 1"),
        List.of(
            1L, text, 4294967295L, Long.MIN_VALUE, 1L, 0.1f, -12.625, 1709209801L, text,
            "{\"a\":[1,2]}", "3.000000,4.000000"));
    expect(
        values(db, "SELECT * FROM t WHERE id = 2"),
        Arrays.asList(2L, null, null, null, null, null, 1.0 / 3, 86400L, null, null, ""));

    PreparedStatement search =
        db.prepareStatement("SELECT id, knn_dist() FROM t WHERE knn(v, ?, ?) AND u > ? LIMIT ?");
    search.setInt(1, 5);
    search.setString(2, "(0, 0)");
    search.setInt(3, 7);
    search.setInt(4, 5);
    expect(values(search.executeQuery()), List.of(1L, 25f));
    expect(search.getMetaData().getColumnLabel(2), "knn_dist()");

    // A prepared statement follows a change of its table.
    PreparedStatement all = db.prepareStatement("SELECT * FROM t WHERE id = 2");
    expect(values(all.executeQuery()).size(), 11);
    db.createStatement().execute("ALTER TABLE t DROP COLUMN u");
    expect(values(all.executeQuery()).size(), 10);
    db.createStatement().execute("DROP TABLE t");
    expect(failure(all::executeQuery).getSQLState(), "42S02");
  }

  static void transactions(Connection db, Connection other) throws SQLException {
    db.createStatement().execute("CREATE TABLE t (n BIGINT)");
    db.setAutoCommit(false);
    PreparedStatement insert = db.prepareStatement("INSERT INTO t VALUES (?, ?)");
    for (int i = 1; i <= 500; i++) {
      insert.setInt(1, i);
      insert.setInt(2, -i);
      insert.addBatch();
    }
    expect(Arrays.stream(insert.executeBatch()).sum(), 500);
    Savepoint savepoint = db.setSavepoint();
    expect(db.createStatement().executeUpdate("DELETE FROM t WHERE id > 100"), 400);
    db.rollback(savepoint);
    expect(failure(insert::executeUpdate).getClass(), SQLIntegrityConstraintViolationException.class);
    expect(values(other, "SELECT COUNT(*) FROM t"), List.of(0L));
    db.commit();
    db.setAutoCommit(true);
    expect(values(other, "SELECT COUNT(*), MIN(n) FROM t"), List.of(500L, -500L));

    PreparedStatement streamed = db.prepareStatement("SELECT id FROM t LIMIT 1000");
    streamed.setFetchSize(7);
    expect(values(streamed.executeQuery()).size(), 500);

    insert = db.prepareStatement("INSERT INTO t (n) VALUES (1)", Statement.RETURN_GENERATED_KEYS);
    insert.executeUpdate();
    ResultSet keys = insert.getGeneratedKeys();
    keys.next();
    expect(values(db, "SELECT id FROM t WHERE n = 1"), List.of(keys.getLong(1)));

    Statement several = db.createStatement();
    expect(several.execute("DROP TABLE t; SELECT 7"), false);
    expect(several.getMoreResults(), true);
    expect(values(several.getResultSet()), List.of(7L));

    db.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    expect(db.getTransactionIsolation(), Connection.TRANSACTION_REPEATABLE_READ);
  }

  static void cancelling(Connection db, String slowQuery) throws Exception {
    PreparedStatement slow = db.prepareStatement(slowQuery);
    var ended = CompletableFuture.supplyAsync(() -> failure(slow::executeQuery));
    while (!ended.isDone()) {
      Thread.sleep(50);
      slow.cancel();
    }
    expect(ended.get().getErrorCode(), 1317);
    expect(db.isValid(100), true);
    expect(values(db, "SELECT 1"), List.of(1L));
  }

  public static void main(String[] arguments) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
    for (boolean onServer : new boolean[] {false, true}) {
      String url =
          "jdbc:mariadb://127.0.0.1:%s/shop?user=a&password=b&allowMultiQueries=true&useServerPrepStmts=%s"
              .formatted(arguments[0], onServer);
      try (Connection db = DriverManager.getConnection(url);
          Connection other = DriverManager.getConnection(url)) {
        types(db, onServer);
        transactions(db, other);
        cancelling(db, Files.readString(Path.of(arguments[1])));
      }
      System.out.println("passed with " + onServer);
    }
  }
}
