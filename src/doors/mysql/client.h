#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "doors/mysql/wire.h"
#include "net/unix_socket.h"

namespace winnow::mysql {

// Takes a result as text.
class TextRows {
 public:
  struct Column {
    std::string name;
    bool is_number;
  };
  using Cell = std::optional<std::string_view>;  // Unset for NULL.

  virtual ~TextRows() = default;
  virtual Result<void> Start(std::vector<Column> columns) = 0;
  virtual Result<void> Add(std::span<const Cell> row) = 0;
};

struct Completion {
  std::uint64_t affected_rows = 0;
  std::size_t warnings = 0;
  bool in_transaction = false;
};

// As much of a client as the shell needs to reach a winnow server. Its calls block.
class Client {
 public:
  // ErrorCode::kNotFound if nothing listens at `socket_path`.
  static Result<std::unique_ptr<Client>> Connect(const std::string& socket_path);
  explicit Client(UnixClient socket);

  // One statement.
  Result<Completion> Query(std::string_view statement, TextRows& rows);

  [[nodiscard]] std::uint32_t connection_id() const { return connection_id_; }
  // False once a call has stopped in the middle of a reply.
  [[nodiscard]] bool usable() const { return usable_; }

 private:
  Result<void> LogIn();
  // An error message becomes an error.
  Result<std::string_view> Receive();
  Result<Completion> ReceiveRows(std::size_t column_count, TextRows& rows);
  Result<Completion> Complete(std::string_view ok);

  UnixClient socket_;
  InputBuffer input_;
  MessageReader reader_;
  std::uint8_t sequence_ = 0;
  std::uint32_t connection_id_ = 0;
  bool usable_ = true;
};

}  // namespace winnow::mysql
