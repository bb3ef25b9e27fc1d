#include "doors/mysql/client.h"

#include <limits>

namespace winnow::mysql {
namespace {

constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max() / 2;

Failure Malformed() { return Fail(ErrorCode::kSystem, "the server sent a malformed packet"); }

bool StartsWith(std::string_view message, std::uint8_t mark) {
  return message.starts_with(static_cast<char>(mark));
}

}  // namespace

Client::Client(UnixClient socket) : socket_(std::move(socket)), reader_(MemoryBudget(kUnlimited)) {}

Result<std::unique_ptr<Client>> Client::Connect(const std::string& socket_path) {
  WINNOW_ASSIGN(UnixClient socket, UnixClient::Connect(socket_path));
  auto client = std::make_unique<Client>(std::move(socket));
  WINNOW_TRY(client->LogIn());
  return client;
}

Result<void> Client::LogIn() {
  WINNOW_ASSIGN(const std::string_view greeting, Receive());
  FieldReader fields(greeting);
  fields.Byte();
  fields.TextToZero();  // The version.
  connection_id_ = static_cast<std::uint32_t>(fields.Number(4));
  if (!fields.ok()) return Malformed();
  std::string out;
  MessageWriter reply(out, sequence_);
  reply.Number(kProtocol41 | kTransactions | kSecureConnection | kDeprecateEof, 4);
  // With no name and no password: the socket says who it is.
  reply.Number(kFrameBytesMax, 4).Byte(kUtf8Collation).Zeros(23).Zeros(2).Finish();
  WINNOW_TRY(socket_.Send(out));
  WINNOW_ASSIGN(const std::string_view verdict, Receive());
  if (!StartsWith(verdict, kOkMark)) return Malformed();
  return {};
}

Result<Completion> Client::Query(std::string_view statement, TextRows& rows) {
  usable_ = false;
  sequence_ = 0;
  std::string out;
  MessageWriter request(out, sequence_);
  request.Byte(static_cast<std::uint8_t>(Command::kQuery)).Text(statement).Finish();
  WINNOW_TRY(socket_.Send(out));
  for (;;) {
    WINNOW_ASSIGN(const std::string_view first, Receive());
    Result<Completion> completion = StartsWith(first, kOkMark)
                                        ? Complete(first)
                                        : ReceiveRows(FieldReader(first).PackedNumber(), rows);
    if (!completion || usable_) return completion;
  }
}

Result<std::string_view> Client::Receive() {
  using Found = MessageReader::Found;
  Found found = Found::kNothing;
  while ((found = reader_.Next(input_, sequence_, kUnlimited)) == Found::kNothing) {
    WINNOW_ASSIGN(const std::size_t count, socket_.Receive(input_.Room()));
    input_.Filled(count);
  }
  if (found != Found::kMessage) return Malformed();
  if (!StartsWith(reader_.message(), kErrorMark)) return reader_.message();
  usable_ = true;
  FieldReader fields(reader_.message());
  fields.Text(1 + 2);
  if (fields.rest().starts_with('#')) fields.Text(1 + 5);
  return Fail(ErrorCode::kInvalidInput, "{}", fields.rest());
}

Result<Completion> Client::ReceiveRows(std::size_t column_count, TextRows& rows) {
  std::vector<TextRows::Column> columns;
  while (columns.size() < column_count) {
    WINNOW_ASSIGN(const std::string_view definition, Receive());
    FieldReader fields(definition);
    for (int skipped = 0; skipped < 4; ++skipped) fields.PackedText();
    const std::string_view name = fields.PackedText();
    fields.PackedText();
    fields.Text(1 + 2 + 4);
    columns.push_back({std::string(name), FieldType{fields.Byte()} != FieldType::kString});
    if (!fields.ok()) return Malformed();
  }
  WINNOW_TRY(rows.Start(std::move(columns)));
  std::vector<TextRows::Cell> cells(column_count);
  for (;;) {
    WINNOW_ASSIGN(const std::string_view row, Receive());
    // A row starts with the same byte only if its first value fills a frame.
    if (StartsWith(row, kEofMark) && row.size() < kFrameBytesMax) return Complete(row);
    FieldReader fields(row);
    for (TextRows::Cell& cell : cells) {
      cell.reset();
      if (StartsWith(fields.rest(), kNullMark)) {
        fields.Byte();
      } else {
        cell = fields.PackedText();
      }
    }
    if (!fields.ok()) return Malformed();
    WINNOW_TRY(rows.Add(cells));
  }
}

Result<Completion> Client::Complete(std::string_view ok) {
  FieldReader fields(ok);
  Completion completion;
  fields.Byte();
  completion.affected_rows = fields.PackedNumber();
  fields.PackedNumber();  // The last id.
  const std::uint64_t status = fields.Number(2);
  completion.in_transaction = (status & kInTransaction) != 0;
  completion.warnings = fields.Number(2);
  if (!fields.ok()) return Malformed();
  usable_ = (status & kMoreResults) == 0;
  return completion;
}

}  // namespace winnow::mysql
