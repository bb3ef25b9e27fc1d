// test_logins.py runs this with a user's name and JDBC addresses, and the password as its input.

import java.nio.charset.StandardCharsets;
import java.sql.*;

public class JdbcLogin {
  public static void main(String[] words) throws Exception {
    String password = new String(System.in.readAllBytes(), StandardCharsets.UTF_8);
    for (int i = 1; i < words.length; ++i) {
      try (Connection db = DriverManager.getConnection(words[i], words[0], password);
          ResultSet rows = db.createStatement().executeQuery("SELECT 7")) {
        rows.next();
        System.out.println(rows.getInt(1));
      }
    }
  }
}
